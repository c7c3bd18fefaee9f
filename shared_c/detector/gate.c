#include "gate.h"

/* `frame` moved back by `lag`, but not before `earliest`. */
static uint64_t back(uint64_t frame, uint32_t lag, uint64_t earliest) {
    return frame > earliest + lag ? frame - lag : earliest;
}

static unsigned close_gate(sd_gate *gate, const sd_gate_config *config) {
    gate->open = false;
    if (!gate->confirmed) {
        return 0;
    }
    gate->earliest_start_frame = gate->end_frame + 1; /* its last frame lasts two hops */
    gate->refractory_until_frame = gate->end_frame + config->refractory_frames;
    return SD_GATE_ENDED;
}

unsigned sd_gate_step(sd_gate *gate, const sd_gate_config *config, uint64_t frame, bool active) {
    if (!active) {
        const bool over = gate->open && frame - gate->last_active_frame > config->max_gap_frames;
        return over ? close_gate(gate, config) : 0;
    }
    unsigned changes = 0;
    if (!gate->open) {
        gate->open = true;
        gate->confirmed = false;
        gate->active_frames = 0;
        gate->start_frame = back(frame, config->onset_lag_frames, gate->earliest_start_frame);
        gate->repeat = gate->start_frame < gate->refractory_until_frame;
        changes = SD_GATE_OPENED;
    }
    gate->last_active_frame = frame;
    gate->end_frame = back(frame + 1, config->offset_lag_frames, gate->start_frame + 1);
    gate->active_frames++;
    if (!gate->confirmed && gate->active_frames >= config->min_active_frames &&
        !(gate->repeat && config->drop_repeats)) {
        gate->confirmed = true;
        changes |= SD_GATE_CONFIRMED;
    }
    return changes;
}

unsigned sd_gate_finish(sd_gate *gate, const sd_gate_config *config, uint64_t frames) {
    if (gate->open && gate->last_active_frame + 1 == frames) {
        gate->end_frame = frames;
    }
    const unsigned changes = gate->open ? close_gate(gate, config) : 0;
    gate->earliest_start_frame = frames;
    return changes;
}
