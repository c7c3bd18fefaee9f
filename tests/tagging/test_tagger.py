"""These import PyTorch only once they run, so that the plain tests can be collected without it."""

import json
import shutil

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from host_twin.cli import main
from host_twin.errors import InputError
from host_twin.evaluation.manifest import read_manifest
from host_twin.station import clips, labelling, sensors
from host_twin.station.store import Store, insert
from host_twin.synthesis import noise, siren, to_int16
from host_twin.tagging.examples import read_examples

pytestmark = pytest.mark.heavy

PITCHES_HZ = {"siren": 900, "horn": 300, "other": 4000}


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def sound(label, seed, seconds=2):
    rng = np.random.default_rng(seed)
    wave = np.sin(
        2 * np.pi * PITCHES_HZ[label] * rng.uniform(0.99, 1.01) * np.arange(seconds * 16000) / 16000
    )
    return to_int16(0.2 * wave + rng.normal(0, 0.002, len(wave)))


def write_ced(folder, seed):
    """A tiny CED with random weights, and Python of its own that must never run."""
    from tools import random_ced

    random_ced.write_ced(folder, width=32, hidden=64, depth=1, heads=2, classes=40, seed=seed, spread=0.5)
    config = {"model_type": "ced", "depth": 1, "num_heads": 2, "auto_map": {"AutoConfig": "own.Config"}}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "own.py").write_text("raise SystemExit('the code of a backbone was run')")
    return folder


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tag")
    lines = ["path,source,label,doubt,gain_db", "0.wav,0,siren,too faint,-3.5"]
    for number, label in enumerate(list(PITCHES_HZ) * 4):
        soundfile.write(folder / f"{number}.wav", sound(label, number), 16000)
        lines += [f"{number}.wav,{number // 6},{label},,"] * (number > 0)
    (folder / "m.csv").write_text("\n".join(lines))
    options = "--backbone", write_ced(folder / "ced", 0), "--out", folder / "head", "--format", "json"
    return folder, json.loads(run("train-head", folder / "m.csv", *options).stdout)


def test_classes_with_examples_are_scored_and_the_rest_are_untrained(trained):
    reports = {report["name"]: report for report in trained[1]}
    assert len(reports) == 17
    assert [reports[name]["f1"] for name in ("siren", "horn", "cat")] == [1, 1, None]
    assert "untrained" in reports["cat"]["note"]


def test_new_recordings_are_named_in_order_past_a_bad_one(trained, tmp_path):
    soundfile.write(tmp_path / "1.wav", np.concatenate([sound("other", 50, 20), sound("horn", 51, 3)]), 16000)
    (tmp_path / "2.wav").write_text("not audio")
    soundfile.write(tmp_path / "3.flac", sound("siren", 52), 16000)
    result = run("tag", tmp_path, "--head", trained[0] / "head", "--format", "jsonl")
    first, last = map(json.loads, result.stdout.splitlines())
    assert (first["labels"], last["labels"], list(last["scores"])) == (["horn"], ["siren"], ["siren", "horn"])
    assert first["at_s"]["horn"] >= 20
    assert (result.exit_code, "2.wav" in result.stderr) == (1, True)


def test_an_untrained_class_stays_silent_even_without_its_settings(trained, tmp_path):
    shutil.copy(trained[0] / "head/head_weights.bin", tmp_path)
    options = "--head", tmp_path, "--backbone", trained[0] / "ced", "--format", "jsonl"
    scores = json.loads(run("tag", trained[0] / "1.wav", *options).stdout)["scores"]
    assert scores["cat"] < 1e-30 < 0.5 < scores["horn"]


def test_ced_gives_the_logits_that_its_authors_model_gave_for_these_weights(trained):
    from host_twin.tagging import backbones, hearing

    forward = backbones.load_backbone(str(trained[0] / "ced")).forward
    logits = hearing.run([sound("horn", 0) / np.float32(32768)], forward)
    assert logits[0, :4] == pytest.approx([1.5065, 3.7982, 0.3047, 1.5585], abs=1e-3)


def test_one_window_is_not_enough():
    import torch

    from host_twin.tagging.tagger import held

    assert held(torch.tensor([1, 9, 2, 5, 6, 0])).max() == 5


def test_a_missing_foreign_or_self_coded_backbone_is_named(trained, tmp_path):
    def message(backbone):
        return run("tag", "any.wav", "--head", trained[0] / "head", "--backbone", backbone).stderr

    other = write_ced(tmp_path / "other", 1)
    assert "not the network that the head was trained on" in message(other)
    assert f"{tmp_path / 'none'}: no such folder" in message(tmp_path / "none")
    (other / "config.json").write_text((other / "config.json").read_text().replace('"ced"', '"own"'))
    assert "needs code of its own" in message(other)


def test_scores_are_added_to_a_manifest_elsewhere_and_can_teach(trained, tmp_path):
    out = tmp_path / "scored.csv"
    run("tag", "--manifest", trained[0] / "m.csv", "--out", out, "--head", trained[0] / "head")
    scored = read_manifest(out, "label=siren")
    assert (scored.doubtful, ",too faint,-3.5," in out.read_text()) == (1, True)
    assert np.array_equal(scored.column("tag_siren").astype(float) > 0.5, scored.positives)
    examples = read_examples(out, ["horn"], teachers={})
    assert np.array_equal(examples.teacher > 0.5, examples.truth)


def test_distillation_mixes_the_label_with_the_softened_teacher():
    import torch

    from host_twin.tagging.learning import Recipe, loss_of

    logits = torch.zeros(3, 1, requires_grad=True)
    truth, teacher = torch.tensor([[1], [1], [np.nan]]), torch.tensor([[-4], [np.nan], [np.nan]]).sigmoid()
    (3 * loss_of(logits, truth, teacher, torch.ones(1), Recipe())).backward()
    taught = 0.5 * (0.5 - 1) + 0.5 * 4 * (0.5 - 1 / (1 + np.e))
    assert logits.grad[:, 0].tolist() == pytest.approx([taught, -0.5, 0], abs=1e-5)


def test_the_station_gets_names_and_asks_first_about_a_disputed_clip(trained, tmp_path):
    with Store(tmp_path) as store, store.write() as db:
        sensors.add(db, "Window")
        needed = [column["name"] for column in db.execute("PRAGMA table_info(events)") if column["notnull"]]
        for label, priority in (("horn", 0.9), ("siren", 0.1), ("other", 0.5)):
            insert(db, "events", dict.fromkeys(needed, 1) | {"key": label, "label": "other"})
            clips.add_clip(
                db, 1, label, sound(label, 60), time_ms=0, target="siren", origin="", priority=priority
            )
    results = [run("tag", "--station", tmp_path, "--head", trained[0] / "head").stdout for _ in range(2)]
    assert [len(lines.splitlines()) for lines in results] == [3, 0]
    with Store(tmp_path) as store:
        opinions = [row[0] for row in store.db.execute("SELECT opinion FROM clips ORDER BY id")]
        assert opinions == ["horn", "siren", "nothing known"]
        assert labelling.next_clip(store.db, "siren", coin=lambda: 1)["key"] == "siren"


def test_whisper_from_the_hub_learns_to_tell_sirens_from_other_sounds(tmp_path):
    rng = np.random.default_rng(0)
    lines = ["path,source,is_siren"]
    for number in range(14):
        wave = siren("yelp", 1, rng) if number % 2 else noise("rain", 1, rng)
        soundfile.write(tmp_path / f"{number}.wav", 0.1 * wave, 16000)
        lines += [f"{number}.wav,{number // 6},{number % 2}"] * (number < 12)
    (tmp_path / "m.csv").write_text("\n".join(lines))
    result = run("train-head", tmp_path / "m.csv", "--backbone", "openai/whisper-tiny", "--out", tmp_path)
    assert result.exit_code == 0, result.stderr
    assert json.loads((tmp_path / "head.json").read_text())["backbone"].startswith("openai/whisper-tiny@")
    lines = run("tag", tmp_path / "12.wav", tmp_path / "13.wav", "--head", tmp_path, "--format", "csv").stdout
    assert [line.split(",")[1] for line in lines.splitlines()] == ["labels", "", "siren"]


@pytest.mark.parametrize(
    ("architecture", "width"), [("Wav2Vec2ForSequenceClassification", 5), ("Wav2Vec2Model", 16)]
)
def test_a_saved_classifier_gives_its_logits_and_an_encoder_its_state(tmp_path, architecture, width):
    import transformers

    from host_twin.tagging.backbones import load_backbone

    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1, "conv_dim": [8] * 7}
    getattr(transformers, architecture)(transformers.Wav2Vec2Config(num_labels=5, **sizes)).save_pretrained(
        tmp_path
    )
    with pytest.raises(InputError, match="backbone"):
        load_backbone(str(tmp_path))
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(tmp_path)
    assert load_backbone(str(tmp_path)).width == width
