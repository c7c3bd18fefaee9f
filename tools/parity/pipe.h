/* Standard input and output, as bytes. */
#ifndef PIPE_H
#define PIPE_H

#include <stdbool.h>
#include <stddef.h>

/* Returns false if the input ends first. */
bool pipe_read(void *bytes, size_t size);
void pipe_write(const void *bytes, size_t size);

#endif
