#if defined(__GNUC__) && (defined(__x86_64__) || defined(__aarch64__))
#define SD_LANES 4
#endif

#define sd_analyse sd_analyse_4
#include "one_width.h"
