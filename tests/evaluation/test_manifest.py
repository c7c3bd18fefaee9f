import pytest

from host_twin.errors import InputError
from host_twin.evaluation.manifest import column, read_entries, read_manifest


@pytest.fixture
def saved(tmp_path):
    def save(text):
        for name in "abcd":
            (tmp_path / f"{name}.wav").touch()
        (tmp_path / "manifest.csv").write_text(text)
        return tmp_path / "manifest.csv"

    return save


def test_doubtful_and_unlabelled_rows_are_left_out_and_counted(saved):
    path = saved("Path;Source;Is Siren;doubt\na.wav;s;yes;no\nb.wav;s;0;\nc.wav;t;1;a horn?\nd.wav;t;;\n")
    manifest = read_manifest(path)
    assert [(clip.path, clip.positive) for clip in manifest] == [
        (path.parent / "a.wav", True),
        (path.parent / "b.wav", False),
    ]
    assert (manifest.doubtful, manifest.unlabelled) == (1, 1)


def test_a_target_can_name_values(saved):
    path = saved("path,source,label\na.wav,s,Airplane\nb.wav,s,dog\nc.wav,t,rain;helicopter\n")
    assert read_manifest(path, "label=airplane,helicopter").positives.tolist() == [True, False, True]
    with pytest.raises(InputError, match="no clip has label=aeroplane"):
        read_manifest(path, "label=aeroplane,helicopter")
    with pytest.raises(InputError, match=r"line 2.*label=VALUE"):
        read_manifest(path, "label")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a.wav,s,1\nx/../a.wav,t,0", r"line 3: x/../a.wav is a duplicate of line 2"),
        ("a.wav,s,1\ngone.wav,t,0", r"no such file: .*gone.wav"),
        ("a.wav,,1", "line 2: source is empty"),
        ("a.wav,s,x\nb.wav,s,", "fill in the negatives"),
        ("", "no clips"),
    ],
)
def test_a_row_that_cannot_be_trusted_is_named(saved, rows, message):
    with pytest.raises(InputError, match=message):
        read_manifest(saved(f"path,source,is_siren\n{rows}\n"))


def test_entries_keep_empty_cells_of_several_targets(saved):
    entries, _ = read_entries(saved("path,source,drone,throttle\na.wav,s,x1,\nb.wav,t,,50\n"), ["throttle"])
    assert column(entries, "Throttle").tolist() == ["", "50"]
    with pytest.raises(InputError, match="no column named rig"):
        column(entries, "rig")
