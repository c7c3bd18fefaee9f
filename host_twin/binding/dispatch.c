#include "dispatch.h"

int sd_widest_lanes(void) {
#if defined(__GNUC__) && defined(__x86_64__)
    return __builtin_cpu_supports("avx2") ? 8 : 4;
#elif defined(__GNUC__) && defined(__aarch64__)
    return 4;
#else
    return 1;
#endif
}

size_t sd_analyse(sd_analyser *analyser, const sd_config *config, const int16_t *samples,
                  size_t count, sd_evidence *evidence, sd_stages *stages) {
    const int lanes = sd_widest_lanes();
    return (lanes == 8   ? sd_analyse_8
            : lanes == 4 ? sd_analyse_4
                         : sd_analyse_1)(analyser, config, samples, count, evidence, stages);
}
