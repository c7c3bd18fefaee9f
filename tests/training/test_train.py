"""Training from end to end. PyTorch is imported inside the tests, as `make test` does not install it."""

import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from host_twin import synthesis
from host_twin.binding import Analyser, Config, Model
from host_twin.binding.model_file import UNIT, ModelParts, encode
from host_twin.cli import main
from host_twin.errors import InputError
from host_twin.evaluation.manifest import read_manifest
from host_twin.training.recipe import AIRCRAFT, ANY_SOUND, BANDS, NET, SCOUT, TEXTURE_NET, for_target
from tools.budget.figures import sensor_figures, street_noise
from tools.budget.meter import sensor_meter

pytestmark = pytest.mark.heavy


def small(manifest, **changes):
    return replace(for_target(manifest.target), net=SCOUT, batch=12, **changes)


@pytest.mark.parametrize("shapes", [NET, TEXTURE_NET], ids=["sirens", "textures"])
def test_the_c_answers_as_the_float_network_does(shapes):
    import torch

    from host_twin.training.network import Network

    samples = synthesis.render([synthesis.Sound("yelp", 2, 4)], 8, 0)
    features = Analyser(Config(model=None)).stages(samples)[1]["features"][:480].reshape(1, -1, 64, 2)
    inputs = torch.from_numpy(features / np.float32(UNIT))
    torch.manual_seed(0)
    network = Network(shapes)
    with torch.no_grad():
        for _ in range(30):  # gives the normalisation its statistics
            network(inputs)
        expected = network.eval()(inputs)[0].numpy()
    model = Model(encode(ModelParts("siren", network.export(), rest_logit=-12)))
    logits = Analyser(Config(model=model)).analyse(samples)["logit"][8::8][:60] / UNIT
    assert expected.std() > 0.3
    np.testing.assert_allclose(logits, expected, atol=0.06)


@pytest.mark.parametrize("recipe", [ANY_SOUND, AIRCRAFT], ids=["any sound", "aircraft"])
def test_a_network_without_a_scout_keeps_a_whole_sensor_within_the_budget(recipe, tmp_path):
    from host_twin.training.network import Network

    model = Model(encode(ModelParts("hum", Network(recipe.net).export(), bands=BANDS[recipe.bands]())))
    assert not [it for it in sensor_figures(sensor_meter(tmp_path), model, street_noise()) if it.over]


def test_it_learns_a_new_sound_and_the_folds_judge_it_fairly(beeper_manifest, tmp_path):
    from host_twin.training.trainer import train

    manifest = read_manifest(beeper_manifest, "is_beeper")
    trained = train(manifest.clips, small(manifest, steps=120), tmp_path, folds=2)
    assert (trained.found == trained.truth).mean() >= 0.85
    first, second = (model.sources for model in trained.fold_models)
    assert not first & second
    assert first | second == trained.model.sources == set(manifest.column("source"))
    assert list(tmp_path.iterdir()) == []


def test_with_few_sources_all_are_trained_on_and_all_but_the_mined_choose_the_threshold(
    beeper_manifest, tmp_path, monkeypatch
):
    from host_twin.training import calibrate
    from host_twin.training.trainer import train

    manifest, judged = read_manifest(beeper_manifest, "is_beeper"), []
    clips = [
        replace(clip, columns={**clip.columns, "origin": "truth mined"}) if row % 3 == 1 else clip
        for row, clip in enumerate(manifest)
    ]
    monkeypatch.setattr(calibrate, "choose_threshold", lambda truth, *_: judged.append(len(truth)) or 0.8)
    trained = train(clips, small(manifest, steps=20), tmp_path)
    assert (judged, len(trained.found), trained.fold_models) == ([32], 48, [])
    assert Config(model=trained.model).settings["threshold"] == 0.5


def test_an_interrupted_run_resumes_to_the_same_model(beeper_manifest, tmp_path, monkeypatch):
    from host_twin.training import fit
    from host_twin.training.trainer import train

    manifest = read_manifest(beeper_manifest, "is_beeper")
    recipe = small(manifest, steps=24, teacher="teacher", scarce_folds=0)
    monkeypatch.setattr(fit, "SAVE_EVERY_S", 0)
    taken = []

    def interrupting(steps, title):
        for step in steps:
            if title == "training":
                taken.append(step)
                if len(taken) == 10:
                    raise KeyboardInterrupt
            yield step

    with pytest.raises(KeyboardInterrupt):
        train(manifest.clips, recipe, tmp_path, progress=interrupting)
    resumed = train(manifest.clips, recipe, tmp_path, progress=interrupting)
    assert taken == [*range(10), *range(9, 24)]
    assert resumed.model.data == train(manifest.clips, recipe, tmp_path).model.data


def test_too_few_sources_are_refused_before_any_work(beeper_manifest, tmp_path):
    from host_twin.training.trainer import train

    manifest = read_manifest(beeper_manifest, "is_beeper")
    with pytest.raises(InputError, match="positive clips from at least 2 sources, and has 1"):
        train(manifest.clips[:3], small(manifest), tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_the_command_writes_a_model_that_evaluate_knows_to_be_in_sample(beeper_manifest, tmp_path):
    model = str(tmp_path / "beeper.sdm")
    result = CliRunner().invoke(
        main, ["train", str(beeper_manifest), "--target", "is_beeper", "--out", model, "--steps", "20"]
    )
    assert "finds beeper" in result.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["beeper.sdm"]
    result = CliRunner().invoke(
        main, ["evaluate", str(beeper_manifest), "--model", model, "--format", "json"]
    )
    assert json.loads(result.stdout)["verdict"] == "in-sample"
