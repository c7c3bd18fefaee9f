"""What the state remembers, and what it must not."""

from dataclasses import replace

import numpy as np
import pytest
from host_twin.binding._core import ffi, lib
from hypothesis import given
from hypothesis import strategies as st

from host_twin.binding import ALIGN_FRAMES, HOP_SAMPLES, RATE_HZ, Analyser, Config, Decider, Model
from host_twin.binding.model_file import UNIT, LayerShape, ModelParts, encode
from tests.detector.evidence import decide, evidence_of, frames_of, in_frames
from tests.parity import cases
from tests.parity.cases import examples, scene
from tools.parity.job import Job, cut
from tools.parity.models import SMALLEST, layers, lively
from tools.parity.targets import EVENT, Binding, event_records


def pushed(detector, config, samples, finish=False):
    events, found = ffi.new("sd_events *"), [np.empty(0, EVENT)]
    while len(samples):
        samples = samples[
            lib.sd_push(detector, config.c, ffi.from_buffer("int16_t[]", samples), len(samples), events) :
        ]
        found.append(event_records(events))
    if finish:
        lib.sd_finish(ffi.addressof(detector.decider), config.c, events)
        found.append(event_records(events))
    return np.concatenate(found)


def fresh_detector():
    detector = ffi.new("sd_detector *")
    ffi.buffer(detector)[:] = b"\xa5" * ffi.sizeof("sd_detector")
    lib.sd_init(detector)
    return detector


@examples(30)
@given(cases.configs, cases.audio, cases.chunkings)
def test_push_on_state_that_is_copied_between_chunks_equals_the_two_halves(config, samples, chunks):
    halves = Binding()
    halves.start(Job(config))
    expected = halves.push(np.r_[samples, np.int16(0)]).events.tobytes() + halves.finish().events.tobytes()

    detector, found = fresh_detector(), b""
    for chunk in cut(samples, chunks):
        found += pushed(detector, config, chunk).tobytes()
        old, detector = detector, ffi.new("sd_detector *", detector[0])
        lib.sd_init(old)  # so that a pointer into the old copy would show
    assert found + pushed(detector, config, np.zeros(1, np.int16), finish=True).tobytes() == expected


def assert_forgets(config, samples, skipped_frames):
    running = Analyser(config).analyse(samples)[skipped_frames + config.context_frames :]
    fresh = Analyser(config).analyse(samples[skipped_frames * HOP_SAMPLES :])[config.context_frames :]
    assert len(fresh) > 100
    assert fresh.tobytes() == running.tobytes()


long_audio = st.lists(cases.scenes, min_size=3, max_size=3).map(np.concatenate)
aligned_frames = st.integers(1, 50).map(lambda n: n * ALIGN_FRAMES)


@examples(25)
@given(cases.configs, long_audio, aligned_frames)
def test_a_fresh_analyser_agrees_after_the_context(config, samples, skipped_frames):
    assert_forgets(config, samples, skipped_frames)


@pytest.mark.parametrize("memory", ["scout", "net", "hold_steps"])
def test_that_holds_when_the_model_remembers_longer_than_the_sweep_score(memory):
    weigh = lively(np.random.default_rng(1))
    slow = layers([*SMALLEST, LayerShape(8, (2, 1), dilation=70, relu=False)], weigh)
    parts = ModelParts(
        "siren", layers(SMALLEST, weigh), layers(SMALLEST, weigh), rest_logit=-12, hold_steps=3
    )
    parts = replace(parts, **{memory: 70 if memory == "hold_steps" else slow})
    samples = np.concatenate([scene("wail"), scene("yelp")[:32000], np.zeros(20 * RATE_HZ, np.int16)])
    scouted = Analyser(Config(model=Model(encode(parts)))).stages(samples)[1]["scout_logit"]
    asleep = {"scout": 0.5, "net": 0, "hold_steps": 1}[memory]
    config = Config(model=Model(encode(replace(parts, wake_logit=np.quantile(scouted, asleep) / UNIT))))
    for skipped_frames in range(ALIGN_FRAMES, 960, 5 * ALIGN_FRAMES):
        assert_forgets(config, samples, skipped_frames)


@pytest.mark.parametrize("frames", [2**24 - 1024, cases.YEAR_FRAMES // 256 * 256, 2**32 - 1024])
def test_positions_stay_exact_after_a_year_and_across_32_bits(frames):
    config, samples = Config(), np.concatenate([scene("lorry"), scene("wail"), scene("car")])

    def events_after(skipped):
        detector = fresh_detector()
        pushed(detector, config, samples[:RATE_HZ])
        detector.analyser.frames += skipped
        detector.decider.frames += skipped
        return pushed(detector, config, samples[RATE_HZ:], finish=True)

    expected = events_after(256)
    assert expected["siren"].any()
    for field in ("start_sample", "end_sample", "confirmed_sample"):
        expected[field] += (frames - 256) * HOP_SAMPLES
    assert events_after(frames).tolist() == expected.tolist()


@pytest.mark.heavy
def test_a_siren_of_a_whole_week_keeps_its_length_and_level():
    decider, hour = Decider(in_frames()), evidence_of(high=np.ones(225000))
    for _ in range(7 * 24):
        assert decider.decide(hour) == []
    (siren,) = decider.finish()
    assert frames_of(siren) == (0, 7 * 24 * len(hour))
    assert siren.laeq_db == pytest.approx(decide(in_frames(), hour[:1])[0].laeq_db, abs=0.003)
