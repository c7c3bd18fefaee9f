import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.detector.evidence import decide, evidence_of, frame_at, frames_of, in_frames, patterns
from tests.parity.cases import examples

few = st.integers(0, 12)


def specified(active, min_active, max_gap, refractory, onset_lag=0, offset_lag=0, drop_repeats=False):
    """(start, end, confirming frame, repeat) of each excursion."""
    frames, found = np.flatnonzero(active), []
    for run in np.split(frames, np.flatnonzero(np.diff(frames) > max_gap + 1) + 1):
        if len(run) >= max(min_active, 1):
            start = max(run[0] - onset_lag, found[-1][1] + 1 if found else 0)
            end = len(active) if run[-1] + 1 == len(active) else max(run[-1] + 1 - offset_lag, start + 1)
            repeat = bool(found) and start < found[-1][1] + refractory
            if not (repeat and drop_repeats):
                found.append((start, end, run[max(min_active, 1) - 1], repeat))
    return found


def excursions(events):
    return [(*frames_of(event), frame_at(event.confirmed_s) - 2, event.repeat) for event in events]


@examples(200)
@given(patterns, few, few, st.integers(0, 60), few, few)
def test_the_siren_gate_equals_its_specification(high, min_active, max_gap, refractory, onset, offset):
    config = in_frames(
        siren_min_active=min_active,
        siren_max_gap=max_gap,
        refractory=refractory,
        onset_lag=onset,
        offset_lag=offset,
    )
    events = decide(config, evidence_of(high=high))
    assert excursions(events) == specified(high, min_active, max_gap, refractory, onset, offset)


@examples(100)
@given(patterns, few, few, st.integers(0, 60))
def test_v3_drops_what_starts_in_the_refractory_of_any_candidate(loud, min_active, max_gap, refractory):
    config = in_frames("v3", loud_min_active=min_active, loud_max_gap=max_gap, refractory=refractory)
    events = decide(config, evidence_of(loud))
    assert excursions(events) == specified(loud, min_active, max_gap, refractory, drop_repeats=True)


def test_two_door_slams_do_not_add_up_to_a_candidate():
    loud = np.zeros(400, bool)
    loud[100:110] = loud[250:260] = True
    assert decide(in_frames(), evidence_of(loud)) == []


def test_a_siren_starts_at_the_threshold_and_lasts_down_to_the_release():
    evidence = evidence_of(high=np.zeros(8))
    evidence["sweep"]["score"] = [400, 511, 512, 400, 359, 358, 400, 0]  # of 1024; 0.5 and 0.35
    (siren,) = decide(in_frames(siren_max_gap=0, onset_lag=0, offset_lag=0), evidence)
    assert frames_of(siren) == (2, 5)
