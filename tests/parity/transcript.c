/* Runs one job through a whole sensor, and writes all that it says and every clip that it uploads.
 */
#include "../../tools/budget/subject.h"
#include "../sensor/rig.h"

static job_input job;

static void write_output(const char *text, uint32_t size) {
    if (size) {
        pipe_write(text, size);
    } else if (rig.request && rig.request->file) {
        const rig_file *clip = rig_open(rig.files, RIG_FILES, rig.request->file);
        pipe_write(clip->bytes, clip->size);
    }
}

int main(void) {
    rig.on_output = write_output;
    if (!read_job(&job) || !subject_start(&job)) {
        return 1;
    }
    while (read_piece(&job)) {
        for (uint32_t at = 0; at + SD_HOP_SAMPLES <= job.sample_count; at += SD_HOP_SAMPLES) {
            subject_hop(job.samples + at);
        }
    }
    return 0;
}
