import json
import struct

import numpy as np
import pytest

from host_twin.errors import InputError
from host_twin.tagging.examples import read_examples
from host_twin.tagging.head import Head, read_head, shapes, write_head
from host_twin.tagging.windows import covering_windows, whole_windows

PUBLISHED_VALUES = 2 * 527 + 528 * 512 + 513 * 256 + 257 * 128 + 129 * 17


@pytest.fixture
def folder(tmp_path):
    arrays = [np.ones(shape, np.float32) for shape in shapes(4, 2)]
    write_head(Head(arrays, {"horn": 0.25, "cat": None}, "some/backbone"), tmp_path)
    return tmp_path


def test_bare_weights_are_read_in_the_published_layout_and_written_back_unchanged(tmp_path):
    content = struct.pack(f"<{PUBLISHED_VALUES}f", *range(PUBLISHED_VALUES))
    (tmp_path / "head_weights.bin").write_bytes(content)
    head = read_head(tmp_path)
    mean, scale, weight, bias, *_ = head.arrays
    assert (mean[1], scale[0], weight[0, 1], weight[1, 0], bias[0]) == (1, 527, 1055, 1581, 1054 + 527 * 512)
    assert (head.trained[0], head.trained[16], head.takes_probabilities) == ("siren", "music", False)
    write_head(head, tmp_path / "copy")
    assert (tmp_path / "copy/head_weights.bin").read_bytes() == content


def test_means_that_only_probabilities_could_have_are_taken_for_them(tmp_path):
    np.full(PUBLISHED_VALUES, 0.01, "<f4").tofile(tmp_path / "head_weights.bin")
    assert read_head(tmp_path).takes_probabilities


def test_weights_of_the_wrong_size_are_refused_with_the_right_one(tmp_path):
    (tmp_path / "head_weights.bin").write_bytes(bytes(10))
    with pytest.raises(
        InputError, match=f"10 bytes, but expected {4 * PUBLISHED_VALUES}.*527-512-256-128-17"
    ):
        read_head(tmp_path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "newer"),
        ({"thresholds": {"horn": "0,5"}}, "threshold of horn"),
        ({"inputs": 5}, "5-512"),
    ],
)
def test_unusable_settings_are_refused(folder, change, message):
    assert read_head(folder).untrained == ["cat"]
    path = folder / "head.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=message):
        read_head(folder)


@pytest.mark.parametrize("count", [1, 16000, 32000, 50001])
def test_every_sample_is_in_two_covering_windows_however_it_arrives(count):
    samples = np.arange(1, count + 1, dtype=np.float32)
    windows = np.array(list(covering_windows(np.array_split(samples, 7))))
    assert np.array_equal(windows[:-1, 16000:], windows[1:, :16000])
    assert np.array_equal(np.trim_zeros(windows[1:, :16000].ravel(), "b"), samples)


def test_a_short_clip_is_repeated_to_fill_a_whole_window():
    (window,) = whole_windows([np.float32([1, 2])])
    assert window.tolist() == [1, 2] * 16000


@pytest.fixture
def manifest(tmp_path):
    for name in "abc":
        (tmp_path / name).touch()
    text = "path,source,label,is_siren,big\na,a,Car horn;dog,0,0.1\nb,b,ambulance,1,0.9\nc,c,,0,\n"
    (tmp_path / "m.csv").write_text(text)
    return tmp_path / "m.csv"


def test_classes_come_from_labels_their_other_names_or_a_column_of_their_own(manifest):
    examples = read_examples(manifest, ["siren", "horn", "pet=cat+dog", "glass"], teachers={"siren": "big"})
    np.testing.assert_equal(examples.truth, [[0, 1, 1, 0], [1, 0, 0, 0], [0, np.nan, np.nan, np.nan]])
    np.testing.assert_equal(examples.teacher[:, 0], [0.1, 0.9, np.nan])
    assert examples.trainable.tolist() == [True, True, True, False]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classes": ["glass"]}, "from its labels: .*ambulance"),
        ({"column": "kind"}, "no column named kind"),
        ({"teachers": {"siren": "bigger"}}, "no column named bigger"),
        ({"teachers": {}}, "no teacher's scores"),
    ],
)
def test_a_manifest_that_cannot_teach_is_refused(manifest, options, message):
    with pytest.raises(InputError, match=message):
        read_examples(manifest, **options)
