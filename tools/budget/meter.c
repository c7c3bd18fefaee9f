/* Runs one job, and writes 32-bit numbers: the clock ticks of each hop, then the sirens found, the
 * bytes of state and the bytes of stack. */
#include "subject.h"

enum { PAINT = 0x5A17C0DE, SPILL_WORDS = 8 };

/* From bare.s and bare.ld. */
uint32_t clock_ticks(void);
uint32_t *stack_pointer(void);
extern uint32_t stack_bottom[];

static job_input job;

static void put(uint32_t value) {
    pipe_write(&value, sizeof value);
}

int main(void) {
    uint32_t *const top = stack_pointer();
    for (volatile uint32_t *word = stack_bottom; word < top - SPILL_WORDS; word++) {
        *word = PAINT;
    }
    const uint32_t state_bytes = read_job(&job) ? subject_start(&job) : 0;
    if (!state_bytes) {
        return 1;
    }
    uint32_t sirens = 0;
    while (read_piece(&job)) {
        for (uint32_t at = 0; at + SD_HOP_SAMPLES <= job.sample_count; at += SD_HOP_SAMPLES) {
            const uint32_t before = clock_ticks();
            sirens = subject_hop(job.samples + at);
            put(clock_ticks() - before);
        }
    }
    const volatile uint32_t *deepest = stack_bottom;
    while (*deepest == PAINT) {
        deepest++;
    }
    put(sirens);
    put(state_bytes);
    put((uint32_t)(top - deepest) * sizeof *top);
    return 0;
}
