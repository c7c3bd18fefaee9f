"""Every build gives the installed binding's bits, in every stage and event."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given

from host_twin.binding import Config
from tests.parity import cases
from tests.parity.cases import examples
from tests.parity.steering import compared_with, steered, straddling
from tools.parity.compare import compare
from tools.parity.job import Job
from tools.parity.targets import Binding


def agreed(target, job, samples):
    outcome = compare(Binding(), target, job, [samples])
    assert not outcome.difference, f"{target.name} differs at {outcome.difference}"
    return outcome


def test_on_a_siren_at_the_defaults(target):
    outcome = agreed(target, Job(Config()), cases.scene("wail"))
    assert (outcome.frames, outcome.events) == (749, 1)


@examples(40)
@given(job=cases.jobs, samples=cases.audio)
def test_on_synthetic_and_extreme_audio(target, job, samples):
    agreed(target, job, samples)


@pytest.mark.skipif(not cases.REAL_AUDIO, reason="no ../shared/corpus, and PARITY_AUDIO names no folder")
@examples(10)
@given(job=cases.jobs, samples=cases.excerpts)
def test_on_real_audio(target, job, samples):
    agreed(target, job, samples)


@examples(15)
@given(model=cases.random_models, chunks=cases.chunkings)
def test_on_models_of_any_shape(target, model, chunks):
    agreed(target, Job(Config(model=model), chunks), cases.scene("yelp")[16000:80000])


@examples(20)
@given(case=steered)
def test_within_one_float32_step_of_a_threshold(target, case):
    agreed(target, *case)


straddling_once = cache(straddling)


@pytest.mark.parametrize("name", ["loud_margin_db", "threshold", "sweep_salience_db"])
def test_where_one_unit_of_one_sample_crosses_a_default_threshold(target, name):
    job, under, over = straddling_once(name, "wail")
    peaks = [compared_with(name, job.config, samples).max() for samples in (under, over)]
    assert peaks[0] < np.float32(job.config.settings[name]) <= peaks[1]
    agreed(target, job, under)
    agreed(target, job, over)
