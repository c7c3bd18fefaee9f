/* Binary data on the serial line. */
#ifndef SS_BASE64_H
#define SS_BASE64_H

#include "text.h"

void ss_key_base64(ss_text *text, const char *key, const void *bytes, size_t size);

/* Returns the number of bytes, or -1 if it is not padded base64. `out` needs room for the
 * padding too. It may be `string`, or lie before it in the same buffer. */
int32_t ss_base64_decode(const char *string, void *out);

#endif
