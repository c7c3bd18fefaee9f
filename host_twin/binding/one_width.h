/* The stages that depend on SD_LANES, as one unit whose only public name is sd_analyse. */
#define SD_STAGE static

#include "analyse.c"
#include "bands.c"
#include "level.c"
#include "net.c"
#include "pitch.c"
#include "spectrum.c"
#include "sweep.c"
