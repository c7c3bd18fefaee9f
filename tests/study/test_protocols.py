import numpy as np
import pytest

from host_twin.errors import InputError
from host_twin.study import protocols
from host_twin.study.clips import MICROPHONE, Items, read_clips, with_microphones


def items(sources, classes, rigs):
    """One letter for each item, and a space where it is unknown."""
    source, kind, rig = (np.array([letter.strip() for letter in text]) for text in (sources, classes, rigs))
    return Items(source, source, {"kind": kind}, {"rig": rig, "source": source})


def by_rig(*letters):
    return protocols.by_group(items(*letters), "rig", 5, 0)


@pytest.mark.parametrize(
    ("letters", "reason"),
    [
        (("abcc", "xxyy", "1212"), "a single recording of y"),
        (("abcdefgh", "xxxxyyyy", "11223344"), "rig decides it"),
        (("abcdef", "xxxxyy", "112222"), "class y is missing from training when 2 is held out"),
        (("abcd", "xxxx", "1122"), "its only class is x"),
        (("abcdef", "xxyy  ", "    12"), "no clip has both kind and rig"),
    ],
)
def test_a_score_that_would_mean_nothing_gets_its_reason(letters, reason):
    assert reason in by_rig(*letters).meaningless["kind"]


def test_a_single_recording_spoils_even_random_windows_and_time_blocks():
    windows = items("a" * 10 + "b" * 10, "x" * 10 + "y" * 10, "1" * 20)
    assert "single recording" in protocols.random_windows(windows, 5, 0).meaningless["kind"]
    assert "single recording" in protocols.time_block(windows, np.arange(20.0) % 10, 2).meaningless["kind"]


def test_recordings_may_each_hold_one_class():
    assert not protocols.by_group(items("aabbccdd", "xxxxyyyy", "1" * 8), "source", 5, 0).meaningless


def test_a_class_missing_only_from_a_held_out_side_is_a_note():
    protocol = by_rig("abcde", "xyxyx", "11223")
    assert not protocol.meaningless
    assert protocol.notes == {"kind": "a class is missing from held-out 3 (no y)"}


def test_a_clip_of_unknown_group_is_on_neither_side():
    assert all(4 not in (*fold.train, *fold.test) for fold in by_rig("abcde", "xyxyx", "1122 ").folds)


def test_takes_that_every_microphone_recorded_are_never_on_both_sides():
    takes = items("abcdabcd", "xxyyxxyy", "11112222")
    protocol = protocols.by_group(takes, "rig", 5, 0)
    assert not protocol.meaningless
    assert sorted(row for fold in protocol.folds for row in fold.test) == list(range(8))
    for fold in protocol.folds:
        for values in (takes.sources, takes.groups["rig"]):
            assert not set(values[fold.train]) & set(values[fold.test])


def test_simulated_microphones_each_get_every_class():
    clips = with_microphones(items("abcdef", "xxxyyy", "111111"), 3, 0)
    assert len(set(zip(clips.groups[MICROPHONE], clips.targets["kind"], strict=True))) == 6


@pytest.fixture
def manifest(tmp_path):
    for name in "abc":
        (tmp_path / name).touch()
    (tmp_path / "m.csv").write_text("path;source;Kind;rig\na;a;Car;1\nb;b;tram ;1\nc;c;N/A;2\n")
    return tmp_path / "m.csv"


def test_classes_ignore_case_and_clips_without_a_target_are_left_out(manifest):
    clips = read_clips(manifest, ["kind", "kind=tram+bus"], ["source"])
    assert [values.tolist() for values in clips.targets.values()] == [["car", "tram"], ["no", "yes"]]


def test_other_spellings_of_yes_or_of_a_number_are_not_other_classes(manifest):
    manifest.write_text("path,source,damaged,throttle\na,a,1,20\nb,b,TRUE,20.0\nc,c,no,1\n")
    clips = read_clips(manifest, ["damaged", "throttle"], [])
    assert [clips.classes(target) for target in clips.targets] == [["no", "yes"], ["1", "20"]]


def test_a_spreadsheets_error_or_nan_is_unknown_and_not_a_class(manifest):
    manifest.write_text("path,source,throttle\na,a,#DIV/0!\nb,b,NaN\nc,c,２０\n", "utf-8")
    assert read_clips(manifest, ["throttle"], []).classes("throttle") == ["20"]


@pytest.mark.parametrize(
    ("group", "message"), [("day", "no column named day"), ("rig", "rig is always 1.*empty")]
)
def test_an_unusable_group_is_named_before_any_audio_is_read(manifest, group, message):
    with pytest.raises(InputError, match=message):
        read_clips(manifest, ["kind"], [group])
