#include <stdio.h>

#include "pipe.h"

bool pipe_read(void *bytes, size_t size) {
    fflush(stdout); /* the other end waits for the reply before it sends more */
    return fread(bytes, 1, size, stdin) == size;
}

void pipe_write(const void *bytes, size_t size) {
    fwrite(bytes, 1, size, stdout);
}
