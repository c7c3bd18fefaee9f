/* Only this unit may use AVX2, and it runs only where the processor has it. */
#if defined(__GNUC__) && defined(__x86_64__)
#include <immintrin.h>
#include <string.h>
#define SD_LANES 8
#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2"))), apply_to = function)
#else
#pragma GCC target("avx2")
#endif
#endif

#define sd_analyse sd_analyse_8
#include "one_width.h"

#if SD_LANES == 8 && defined(__clang__)
#pragma clang attribute pop
#endif
