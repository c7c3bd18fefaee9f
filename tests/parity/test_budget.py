import numpy as np
import pytest

from host_twin.binding import Analyser, Config, default_model
from tests.parity.cases import scene
from tools.budget.figures import detector_figures, limit_figures, sensor_figures, street_noise
from tools.budget.meter import detector_meter, sensor_meter
from tools.budget.worst import costly_audio, costly_config


@pytest.fixture(scope="module")
def meter(tmp_path_factory):
    return detector_meter(tmp_path_factory.mktemp("meter"))


def test_the_worst_case_keeps_the_network_awake():
    awake = Analyser(costly_config(default_model())).analyse(costly_audio())["awake"]
    assert awake[8:].all()  # from the scout's first answer


@pytest.mark.heavy
def test_counts_repeat_and_come_from_a_working_detector(meter):
    samples = np.concatenate([scene("wail"), np.zeros(10 * 16000, np.int16)])
    first, second = (meter.measure(Config(), samples) for _ in range(2))
    assert first.sirens == 1
    assert first.hops.tolist() == second.hops.tolist()
    assert first.hops[1:].min() > 512 * 9  # no transform is cheaper than this


@pytest.mark.heavy
def test_the_default_model_is_within_the_budget(meter):
    assert not [figure for figure in detector_figures(meter, default_model(), street_noise()) if figure.over]


@pytest.mark.heavy
def test_the_costliest_models_that_load_are_within_the_budget(meter):
    figures = list(limit_figures(meter))
    assert not [figure for figure in figures if figure.over]
    assert all(figure.value > figure.limit / 2 for figure in figures), (
        "these models no longer test the limits"
    )


@pytest.mark.heavy
def test_a_whole_sensor_is_within_the_budget(tmp_path):
    meter = sensor_meter(tmp_path)
    assert meter.measure(Config(), np.concatenate([scene("wail"), scene("car")])).sirens == 1
    assert not [figure for figure in sensor_figures(meter, default_model(), street_noise()) if figure.over]
