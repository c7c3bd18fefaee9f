"""What training is shown. None of this needs PyTorch."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit

from host_twin.binding.model_file import LayerShape, ModelParts, quantise
from host_twin.evaluation.manifest import Target, read_manifest
from host_twin.synthesis import AIRCRAFT
from host_twin.training import bank
from host_twin.training.calibrate import centred, choose_threshold, clip_scores
from host_twin.training.examples import ABSENT, PRESENT, Mixer, Pool
from host_twin.training.material import gather
from host_twin.training.recipe import ANSWER, for_target


@pytest.mark.parametrize(
    ("target", "label", "synthetic"),
    [
        ("is_siren", "siren", "sirens"),
        ("Is Aircraft", "aircraft", "aircraft"),
        ("label=helicopter,airplane", "airplane_helicopter", "aircraft"),
        ("label=helicopter,train", "helicopter_train", ""),
        ("is_jet_ski", "jet_ski", ""),
    ],
)
def test_the_synthesiser_adds_only_the_sound_that_was_asked_for(target, label, synthetic):
    recipe = for_target(Target.parse(target))
    assert (recipe.label, recipe.synthetic, recipe.synthetic_share > 0) == (label, synthetic, bool(synthetic))


def test_no_synthetic_aircraft_is_among_an_aircraft_models_negatives(beeper_manifest, tmp_path):
    recipe = replace(for_target(Target.parse("is_aircraft")), steps=40)
    made = gather(read_manifest(beeper_manifest, "is_beeper").clips, recipe, tmp_path).synthetic
    assert {sound.name for sound in made.positives} == set(AIRCRAFT)
    assert made.lookalikes
    assert not {sound.name for sound in (*made.lookalikes, *made.backgrounds)} & {"aircraft", *AIRCRAFT}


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


def test_the_best_f1_does_not_let_through_a_flood_of_negatives():
    truth = np.arange(400) >= 200
    scores = np.tile(np.linspace(0.1, 0.9, 200, dtype=np.float32), 2)  # F1 is best when all are called
    assert (scores[~truth] >= choose_threshold(truth, scores)).sum() == 8


def test_a_validation_set_without_negatives_still_gives_a_threshold():
    assert 0 < choose_threshold(np.ones(3, bool), np.array([0.7, 0.8, 0.9], np.float32)) <= 0.7


def test_centring_moves_every_score_alike():
    rng = np.random.default_rng(0)
    layer = quantise(LayerShape(8, (8, 1), (8, 64)), rng.normal(0, 0.6, (8, 8, 1, 2)), np.ones(8))
    parts = ModelParts("hiss", [layer, quantise(ANSWER, np.eye(8).reshape(8, 1, 1, 8), np.zeros(8))])
    clips = [rng.normal(0, 300, 32000).astype(np.int16) for _ in range(5)]
    before, after = (logit(clip_scores(each, clips)) for each in (parts, centred(parts, 0.9)))
    assert before.std() > 0.05
    np.testing.assert_allclose(before - after, logit(0.9), atol=0.01)
