"""What training is shown. None of this needs PyTorch."""

from dataclasses import replace

import numpy as np
import pytest

from host_twin.evaluation.manifest import Target, read_manifest
from host_twin.training import bank
from host_twin.training.calibrate import choose_threshold
from host_twin.training.examples import ABSENT, PRESENT, Mixer, Pool
from host_twin.training.material import gather
from host_twin.training.recipe import for_target


def test_only_a_siren_target_gets_synthetic_sirens():
    assert for_target(Target.parse("is_siren")).synthetic_share > 0
    aircraft = for_target(Target.parse("label=helicopter,airplane"))
    assert (aircraft.synthetic_share, aircraft.label) == (0, "airplane_helicopter")
    assert aircraft.target == "label=airplane,helicopter"


def test_stored_sounds_come_back_without_being_made_again(tmp_path):
    sounds = [("a", np.arange(5, dtype=np.int16)), ("b", np.arange(3, dtype=np.int16))]
    bank.stored(tmp_path / "x.pcm", sounds)
    again = bank.stored(tmp_path / "x.pcm", [])
    assert [(each.name, each.samples.tolist()) for each in again] == [
        ("a", [0, 1, 2, 3, 4]),
        ("b", [0, 1, 2]),
    ]


def test_a_sound_that_fools_the_network_is_drawn_more_often():
    pool = Pool([np.ones(4, np.int16)] * 2, mining=9)
    pool.hardness[1] = 1
    pool.refresh()
    rng = np.random.default_rng(0)
    assert np.mean([pool.draw(rng) for _ in range(2000)]) == pytest.approx(10 / 11, abs=0.03)


@pytest.fixture(scope="module")
def gathered(beeper_manifest, tmp_path_factory):
    manifest = read_manifest(beeper_manifest, "is_beeper")
    recipe = replace(for_target(manifest.target), steps=40)
    return gather(manifest.clips, recipe, tmp_path_factory.mktemp("work")), recipe


def test_nothing_made_from_a_held_out_clip_reaches_training(gathered):
    material, _ = gathered
    pools = material.pools(np.arange(24))
    held_out = [*material.audio[24:], *(each.samples for each in material.variants if int(each.name) >= 24)]
    drawn = [*pools.positives.sounds, *pools.negatives.sounds, *pools.backgrounds.sounds]
    assert len(held_out) > 24
    assert not any(np.shares_memory(a, b) for a in held_out for b in drawn)
    assert any(np.shares_memory(material.audio[0], sound) for sound in drawn)


def test_a_batch_labels_its_positives_and_only_those(gathered):
    material, recipe = gathered
    batch = Mixer(material.pools(np.arange(48)), recipe).batch(np.random.default_rng(0))
    positive = (batch.labels == PRESENT).any(axis=1)
    assert positive.sum() == round(recipe.batch * recipe.positive_share)
    assert (batch.labels[~positive] == ABSENT).all()
    assert np.isfinite(batch.features).all()


def test_the_threshold_lets_through_the_false_alarms_asked_for_or_separates_the_classes():
    truth = np.array([0, 0, 0, 0, 1, 1], bool)
    scores = np.array([0.1, 0.3, 0.5, 0.6, 0.9, 0.95], np.float32)
    assert (scores[~truth] >= choose_threshold(truth, scores, 2)).sum() == 2
    assert 0.6 < choose_threshold(truth, scores) <= 0.9
