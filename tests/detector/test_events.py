from itertools import pairwise

import numpy as np
import pytest
from host_twin.binding._core import lib
from hypothesis import given
from hypothesis import strategies as st

from host_twin.binding import FRAME_S, Decider
from tests.detector.evidence import decide, evidence_of, frames_of, in_frames, patterns
from tests.parity.cases import examples, seeds

few = st.integers(0, 12)
timings = st.fixed_dictionaries(
    dict.fromkeys(["loud_min_active", "loud_max_gap", "siren_min_active"], st.integers(0, 4))
    | dict.fromkeys(["siren_max_gap", "onset_lag", "offset_lag"], few)
)


def overlap(a, b):
    return a.start_s < b.end_s and b.start_s < a.end_s


def spans(events, label):
    return [frames_of(event) for event in events if event.label == label]


def crowded(candidates, timing):
    """Whether more candidates might have to wait at once than the decider has room for."""
    siren_frames = (timing["siren_min_active"] + 1) * (timing["siren_max_gap"] + 1)
    longest_wait = timing["onset_lag"] + timing["offset_lag"] + siren_frames
    ends = [frames_of(candidate)[1] for candidate in candidates]
    return any(b - a <= longest_wait for a, b in zip(ends, ends[lib.SD_MAX_WAITING :], strict=False))


@examples(400)
@given(patterns, patterns, timings)
def test_others_are_the_loud_candidates_that_overlap_no_siren(loud, high, timing):
    config, evidence = in_frames(**timing), evidence_of(loud, high)
    nothing = np.zeros(len(evidence))
    candidates, sirens = (
        decide(config, evidence_of(loud, nothing)),
        decide(config, evidence_of(nothing, high)),
    )
    events = decide(config, evidence)
    clear = spans([c for c in candidates if not any(overlap(c, siren) for siren in sirens)], "other")

    assert spans(events, "siren") == spans(sirens, "siren")
    assert not any(overlap(a, b) for a, b in pairwise(sirens))
    assert [span for span in spans(events, "other") if span in clear] == clear
    if not crowded(candidates, timing):
        assert spans(events, "other") == clear


def test_lorries_in_the_pause_of_one_siren_are_not_reported():
    high, loud = np.zeros(100, bool), np.zeros(100, bool)
    high[5:10] = high[70:80] = loud[20:25] = loud[35:40] = loud[50:55] = True
    config = in_frames(loud_min_active=1, loud_max_gap=1, siren_max_gap=80, onset_lag=0, offset_lag=0)
    assert [event.label for event in decide(config, evidence_of(loud, high))] == ["siren"]


def test_nothing_is_dated_back_across_a_gap_in_the_audio():
    decider = Decider(in_frames(loud_min_active=1, onset_lag=50))
    (lorry,) = decider.decide(evidence_of(loud=[0, 1, 1, 0, 0, 0])) + decider.finish()
    (siren,) = decider.decide(evidence_of(high=[0, 1, 1])) + decider.finish()
    assert (frames_of(lorry), frames_of(siren)) == ((1, 3), (6, 9))


@examples(100)
@given(patterns, patterns, timings, seeds)
def test_an_events_levels_are_those_of_its_own_frames(loud, high, timing, seed):
    rng, evidence = np.random.default_rng(seed), evidence_of(loud, high)
    evidence["a_power"] = 10 ** rng.uniform(-9, 0, len(evidence))
    evidence["clipped"] = rng.random(len(evidence)) < 0.05
    fast = evidence["a_power"].astype(float)
    for i in range(1, len(fast)):
        fast[i] += (fast[i - 1] - fast[i]) * np.exp(-FRAME_S / 0.125)

    for event in decide(in_frames(**timing), evidence):
        own = slice(*frames_of(event))
        assert event.laeq_db == pytest.approx(10 * np.log10(evidence["a_power"][own].mean()), abs=0.003)
        assert event.lamax_db == pytest.approx(10 * np.log10(fast[own].max()), abs=0.003)
        assert event.peak_margin_db == evidence["level_db"][own].max() + 60
        assert event.clipped == evidence["clipped"][own].any()
