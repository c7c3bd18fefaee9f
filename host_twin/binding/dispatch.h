/* On the host, sd_analyse runs the widest of these that the processor has. */
#include "siren_detector.h"

int sd_widest_lanes(void);

size_t sd_analyse_1(sd_analyser *, const sd_config *, const int16_t *, size_t, sd_evidence *,
                    sd_stages *);
size_t sd_analyse_4(sd_analyser *, const sd_config *, const int16_t *, size_t, sd_evidence *,
                    sd_stages *);
size_t sd_analyse_8(sd_analyser *, const sd_config *, const int16_t *, size_t, sd_evidence *,
                    sd_stages *);
