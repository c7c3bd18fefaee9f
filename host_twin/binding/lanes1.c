#define SD_LANES 1
#define sd_analyse sd_analyse_1
#include "one_width.h"
