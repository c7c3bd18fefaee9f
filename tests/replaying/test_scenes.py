"""What the detector must make of the scenes that trouble siren counters."""

import numpy as np
import pytest

from host_twin import replay
from host_twin.synthesis import RATE, Sound, render

DETECTORS = {"default": {}, "sweep": {"model": None}, "v3": {"preset": "v3"}}
EDGE_S = 3.5

every_detector = pytest.mark.parametrize("detector", DETECTORS.values(), ids=DETECTORS)
default_preset = pytest.mark.parametrize("detector", [{}, {"model": None}], ids=["default", "sweep"])


def spans(events):
    return [(event.start_s, event.end_s) for event in events]


def near(*expected, edge_s=EDGE_S):
    return [pytest.approx(span, abs=edge_s) for span in expected]


def precursor(background_db):
    sounds = [Sound("wail", 20, 1.8, 11, dry=True), Sound("wail", 24.7, 11.5, 27, dry=True)]
    return render(sounds, 50, seed=3, background_db=background_db)


@every_detector
def test_a_precursor_and_its_siren_are_one_event(save, detector):
    (event,) = replay(save(precursor(-45)), all=True, **detector)
    assert (event.label, event.repeat) == ("siren", False)
    assert 17 <= event.start_s <= 24.7 + 1.5
    assert event.end_s == pytest.approx(36.2, abs=2)


@every_detector
def test_the_precursor_scene_30_db_quieter_gives_the_same_siren(save, detector):
    (loud,) = replay(save(precursor(-45)), **detector)
    (quiet,) = replay(save(precursor(-75)), **detector)
    assert spans([quiet]) == near(*spans([loud]), edge_s=0.5)
    assert quiet.laeq_db == pytest.approx(loud.laeq_db - 30, abs=0.5)
    assert quiet.peak_margin_db == pytest.approx(loud.peak_margin_db, abs=1)


@every_detector
def test_two_door_slams_do_not_add_up_to_a_candidate(save, detector):
    path = save(render([Sound("door_slam", 10, 0.3, 25), Sound("door_slam", 11.5, 0.3, 25)], 20, seed=4))
    assert replay(path, all=True, **detector) == []
    (bridged,) = replay(path, all=True, settings={"loud_min_active_s": 0.05}, **detector)
    assert bridged.end_s - bridged.start_s > 1.5  # so it was the counting of frames that refused them


@default_preset
def test_a_file_that_starts_mid_siren_gives_one_event(save, detector):
    samples = render([Sound("wail", -8, 20, 25)], 30, seed=5)
    (event,) = replay(save(samples), **detector)
    assert event.start_s < 5  # one slow sweep
    assert event.end_s == pytest.approx(12, abs=EDGE_S)


@every_detector
def test_a_file_that_ends_mid_siren_gives_one_event(save, detector):
    (event,) = replay(save(render([Sound("wail", 18, 20, 25)], 30, seed=6)), **detector)
    assert event.start_s == pytest.approx(18, abs=EDGE_S)
    assert 29.5 <= event.end_s <= 30


@default_preset
def test_a_five_minute_siren_is_one_event(save, detector):
    samples = render([Sound("wail", 10, 300, 25, dry=True)], 325, seed=7)
    assert spans(replay(save(samples), all=True, **detector)) == near((10, 310))


@pytest.fixture(scope="module")
def lorry_then_siren():
    return render([Sound("lorry", 10, 10, 25), Sound("wail", 40, 12, 22)], 62, seed=8)


@default_preset
def test_a_lorry_20_s_before_a_siren_does_not_hide_it(save, lorry_then_siren, detector):
    lorry, siren = replay(save(lorry_then_siren), all=True, **detector)
    assert (lorry.label, siren.label, siren.repeat) == ("other", "siren", False)
    assert spans([siren]) == near((40, 52))
    assert "under the threshold" in lorry.reason


def test_the_published_recipe_loses_the_siren_after_a_lorry(save, lorry_then_siren):
    assert [event.label for event in replay(save(lorry_then_siren), all=True, preset="v3")] == ["other"]


@pytest.fixture(scope="module")
def three_sirens():
    return render([Sound("wail", start_s, 12, 25) for start_s in (10, 60, 175)], 195, seed=9)


@default_preset
def test_a_second_siren_inside_the_refractory_is_a_repeat(save, three_sirens, detector):
    assert [event.repeat for event in replay(save(three_sirens), **detector)] == [False, True, False]


def test_the_published_recipe_drops_repeats(save, three_sirens):
    assert spans(replay(save(three_sirens), preset="v3")) == near((10, 22), (175, 187))


@every_detector
@pytest.mark.parametrize("samples", [0, -32768], ids=["silence", "stuck"])
def test_a_constant_is_nothing(save, samples, detector):
    assert replay(save(np.full(20 * RATE, samples, np.int16)), all=True, **detector) == []
