"""Made-up evidence, to drive the decider without audio."""

import numpy as np
from hypothesis import strategies as st

from host_twin.binding import EVIDENCE, FRAME_S, HOP_SAMPLES, RATE_HZ, Config, Decider

# Runs of quiet and active frames, in turn.
patterns = st.lists(st.integers(1, 4) | st.integers(1, 30), min_size=2, max_size=30).map(
    lambda runs: np.repeat(np.arange(len(runs)) % 2 == 1, runs)
)


def in_frames(preset="default", **frames):
    """A config without a model, whose floor is the lowest level and whose times are given in frames."""
    times = {f"{name}_s": count * FRAME_S for name, count in frames.items()}
    return Config(preset, None, {"floor_percentile": 0, **times})


def evidence_of(loud=(), high=()):
    evidence = np.zeros(max(len(loud), len(high)), EVIDENCE)
    evidence["level_db"] = -60
    evidence["a_power"] = 1e-4
    evidence["level_db"][np.flatnonzero(loud)] = -40
    evidence["sweep"]["score"][np.flatnonzero(high)] = 1000
    return evidence


def decide(config, evidence):
    decider = Decider(config)
    return decider.decide(evidence) + decider.finish()


def frame_at(seconds):
    return round(seconds * RATE_HZ) // HOP_SAMPLES


def frames_of(event):
    """Its first frame, and the one after its last. A frame lasts two hops."""
    return frame_at(event.start_s), frame_at(event.end_s) - 1
