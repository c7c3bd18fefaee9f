"""These import PyTorch only once they run, so that the plain tests can be collected without it."""

import json

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from host_twin.cli import main

pytestmark = pytest.mark.heavy


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def write_hum(path, hz, seed):
    rng = np.random.default_rng(seed)
    hum = np.sin(2 * np.pi * hz * rng.uniform(0.97, 1.03) * np.arange(48000) / 16000)
    soundfile.write(path, 0.1 * hum + rng.normal(0, 0.003, len(hum)), 16000)


@pytest.fixture(scope="module")
def studied(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    lines = ["path,source,throttle,room,rig", "broken.wav,broken,low,,b"]
    (folder / "broken.wav").write_text("not audio")
    for number in range(12):
        throttle, rig = ("low", "high")[number % 2], "ab"[number // 6]
        write_hum(folder / f"{number}.wav", 300 if throttle == "low" else 2000, number)
        lines.append(f"{number}.wav,{number},{throttle},room {rig},{rig}")
    (folder / "m.csv").write_text("\n".join(lines))
    options = "--targets throttle,room --groups rig --folds 2 --epochs 8 --format json"
    return folder, run("study", folder / "m.csv", *options.split(), "--out", folder / "out")


def test_every_model_learns_the_throttle_and_the_room_that_the_rig_decides_is_null(studied):
    folder, result = studied
    rows = {(row["model"], row["protocol"], row["target"]): row for row in json.loads(result.stdout)}
    assert len(rows) == 12
    for model in ("cnn", "forest", "forest-no-level"):
        assert rows[model, "rig", "throttle"]["macro_f1"] > 0.9
        assert rows[model, "rig", "room"]["macro_f1"] is None
    assert len(rows["forest", "rig", "throttle"]["cohens_d"]) == 30
    assert "Skipping room by rig: rig decides it" in result.stderr
    assert (folder / "out/study.png").read_bytes().startswith(b"\x89PNG")


def test_an_unreadable_clip_is_named_and_fails_the_run_but_not_the_rest(studied):
    assert studied[1].exit_code == 1
    assert "broken.wav" in studied[1].stderr


def test_the_saved_model_predicts_new_recordings(studied, tmp_path):
    write_hum(tmp_path / "1.wav", 300, 100)
    write_hum(tmp_path / "2.wav", 2000, 101)
    result = run("predict", tmp_path, "--study", studied[0] / "out", "--format", "jsonl")
    assert [json.loads(line)["classes"]["throttle"] for line in result.stdout.splitlines()] == ["low", "high"]


def test_a_newer_or_damaged_model_is_refused(studied, tmp_path):
    saved = (studied[0] / "out/model.safetensors").read_bytes()
    for content, message in (
        (saved.replace(b'version\\": 1', b'version\\": 2'), "newer"),
        (saved[:-9], "damaged"),
    ):
        (tmp_path / "model.safetensors").write_bytes(content)
        assert message in run("predict", "any.wav", "--study", tmp_path).stderr


def test_the_full_cnn_has_the_published_size_and_learns_from_full_log_mels():
    from host_twin.study.cnn import Cnn, probabilities, train_cnn
    from host_twin.study.features import MELS, log_mels

    network = Cnn("cnn-full", [2, 4, 3, 3]).eval()
    assert round(sum(each.numel() for each in network.parameters()) / 1e6, 2) == 1.18
    mels = log_mels(np.random.default_rng(0).normal(0, 0.1, (2, 32000)).astype(np.float32), MELS)
    assert [head.shape for head in probabilities(network, mels)] == [(2, 2), (2, 4), (2, 3), (2, 3)]
    corners = mels[:, :16, :16] - np.float16([[[0]], [[30]]])  # the smallest picture that it takes
    trained = train_cnn("cnn-full", corners, np.arange(2), np.array([[0], [1]]), [2], epochs=4, seed=0)
    assert probabilities(trained, corners)[0].argmax(axis=1).tolist() == [0, 1]


def test_unknown_labels_teach_nothing_and_a_rare_class_weighs_as_much_as_a_common_one():
    import torch

    from host_twin.study.cnn import class_weights, masked_loss

    codes = np.array([[0, -1]] * 18 + [[1, -1], [-1, -1]])
    logits = [torch.zeros(20, 2, requires_grad=True) for _ in range(2)]
    masked_loss(logits, torch.from_numpy(codes), [class_weights(column, 2) for column in codes.T]).backward()
    assert not logits[1].grad.any()
    assert not logits[0].grad[-1].any()
    assert float(logits[0].grad[18, 0]) == pytest.approx(-float(logits[0].grad[:18, 0].sum()))
    assert logits[0].grad[18, 0] > 0


def test_augmentation_masks_and_jitters_but_never_moves_a_line():
    from host_twin.study.cnn import augmented

    mels = np.zeros((50, 128, 50), np.float32)
    mels[:, 40] = 60
    changed = augmented(mels, -99, np.random.default_rng(0))
    assert 0.05 < (changed == -99).mean() < 0.3
    assert set(np.nonzero(changed > 30)[1]) == {40}
    assert 4 < np.abs(changed - mels)[changed != -99].max() <= 6
