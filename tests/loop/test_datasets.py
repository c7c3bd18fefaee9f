import json

import numpy as np
import pytest
import soundfile

from host_twin.loop import datasets, examples
from host_twin.station import clips, labelling
from host_twin.station.store import Store


def described(taken):
    return sorted(
        (it.source, it.day, it.positive, it.side, it.samples().tobytes())
        for it in taken
        if it.side != "unused"
    )


def test_an_export_imports_as_the_same_clips_on_the_same_sides(tmp_path, store, loop, label_days):
    label_days(range(10))
    with store.write() as db:
        before = examples.take_labels(db, "aircraft")
    assert "25 clips for training, 20 for testing" in loop("export", tmp_path / "out").stdout
    assert loop("export", tmp_path / "out").exit_code == 1
    with Store(tmp_path / "other") as other:
        items = datasets.from_edge_impulse(tmp_path / "out", frozenset(["aircraft"]))
        assert datasets.add(other, "aircraft", items * 2, pytest.fail) == {True: 45, False: 45}
        with other.write() as db:
            assert described(examples.take_labels(db, "aircraft")) == described(before)


@pytest.mark.parametrize("one_a_line", [False, True])
def test_parts_and_unlabelled_files(tmp_path, store, loop, sound, one_a_line):
    (folder := tmp_path / "export" / "training").mkdir(parents=True)
    for name in "ab":
        soundfile.write(folder / f"{name}.wav", sound(False, 3), 8000)
    parts = [
        {"startIndex": 0, "endIndex": 7999, "label": "Plane"},
        {"startIndex": 8000, "endIndex": 47999, "label": "noise"},
    ]
    files = [
        {"path": "a.wav", "name": "roof.s2", "label": {"type": "multi-label", "labels": parts}},
        {"path": "b.wav", "label": {"type": "unlabeled"}},
        {"path": "gone.wav", "label": {"type": "label", "label": "noise"}},
    ]
    values = [{"version": 1}, *files] if one_a_line else [{"version": 1, "files": files}]
    (folder / "info.labels").write_text("\n".join(map(json.dumps, values)))
    assert "Plane, noise with --match" in loop("import", folder.parent, "--class", "aircraft").stderr
    result = loop("import", folder.parent, "--class", "aircraft", "--match", "plane")
    assert result.exit_code == 1
    assert "gone.wav: no such file" in result.stderr
    found = [(it.source, it.positive, len(it.samples())) for it in examples.labelled(store.db, "aircraft")]
    assert found == [("roof", True, 16000), ("roof", False, 80000)]
    assert labelling.count_waiting(store.db, "aircraft") == 1


def test_without_an_index_names_give_the_labels(tmp_path, store, loop, sound):
    (tmp_path / "testing").mkdir()
    (tmp_path / "testing" / "aircraft.1.wav").write_bytes(clips.as_wav(samples := sound(True)))
    assert loop("import", tmp_path, "--class", "aircraft").exit_code == 0
    (example,) = examples.labelled(store.db, "aircraft")
    assert (example.positive, example.reserved) == (True, True)
    assert np.array_equal(example.samples(), samples)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"version": 2, "files": []}', "version 2"),
        ('{"files": [{"path": "../x.wav"}]}', "outside its folder"),
        ('{"files": [{"path": "x.wav"}]}', "lacks 'label'"),
        ("[1", "not Edge Impulse's"),
    ],
)
def test_a_bad_index_is_named(tmp_path, loop, text, cause):
    (tmp_path / "info.labels").write_text(text)
    result = loop("import", tmp_path)
    assert result.exit_code == 1
    assert cause in result.stderr


def test_a_manifest_as_a_spreadsheet_saves_it(tmp_path, store, loop, sound):
    for name in "ab":
        (tmp_path / f"{name}.wav").write_bytes(clips.as_wav(sound(name == "a")))
    rows = "path;source;label;date\na.wav;a;Aircraft;01/05/2026\nb.wav;b;wind;13/05/2026 6:00\n"
    (tmp_path / "m.csv").write_text(rows)
    assert loop("import", tmp_path / "m.csv", "--class", "aircraft").exit_code == 0
    found = [(it.positive, it.day) for it in examples.labelled(store.db, "aircraft")]
    assert found == [(True, "2026-05-01"), (False, "2026-05-13")]
