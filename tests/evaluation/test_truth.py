import pytest

from host_twin.errors import InputError, SettingError
from host_twin.evaluation.truth import read_truth

RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\tWhat"
EXPECTED = [("a.wav", [(1.5, 9, True), (20, 22, False)])]


@pytest.fixture
def saved(tmp_path):
    (tmp_path / "a.wav").touch()

    def save(text, name="a.txt"):
        (tmp_path / name).write_text(text, newline="")
        return tmp_path / name

    return save


def spans(path, *arguments, **options):
    return [
        (recording.path.name, [(label.start_s, label.end_s, label.positive) for label in recording.labels])
        for recording in read_truth([path], *arguments, **options).recordings
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "1.5\t9\tsiren: wail\n\\\t-1\t1700\n20\t22\thorn\n"),
        ("a.txt", "1,5\t9,0\tSirens\r\n\r\n20\t22\tnot siren\r\n"),
        (
            "a.Table.1.selections.txt",
            f"{RAVEN}\r\n1\tWaveform 1\t1\t1.5\t9\t0\t8000\tSiren\r\n"
            "1\tSpectrogram 1\t1\t1.5\t9\t0\t8000\tSiren\r\n"
            "2\tSpectrogram 1\t1\t20\t22\t0\t8000\tdog\r\n",
        ),
        (
            "all.tsv",
            "filename\tonset\toffset\tevent_label\na.wav\t1.5\t9\tPolice car (siren)\na.wav\t20\t22\tDog\n",
        ),
        ("all.csv", "path;start;end;label\na.wav;1,5;9;siren\na.wav;20;22;other\n"),
    ],
)
def test_every_format_gives_the_same_labels(saved, name, text):
    assert spans(saved(text, name)) == EXPECTED


def test_a_recording_a_folder_or_a_manifest_leads_to_the_labels(saved, tmp_path):
    saved("1.5\t9\tsiren\n20\t22\thorn\n")
    manifest = saved("path,source,label_file\na.wav,roof,a.txt\n", "manifest.csv")
    assert spans(tmp_path / "a.wav") == spans(tmp_path) == spans(manifest) == EXPECTED
    assert read_truth([manifest]).recordings[0].source == "roof"


def test_labels_under_another_name_need_their_audio_named(saved, tmp_path):
    path = saved("1.5\t9\tsiren\n20\t22\thorn\n", "Labels 1.txt")
    assert spans(path, audio=tmp_path / "a.wav") == EXPECTED
    with pytest.raises(InputError, match="--audio"):
        spans(path)


def test_a_target_names_the_positive_labels(saved):
    assert spans(saved("1.5\t9\tMartinshorn\n20\t22\tHupe\n"), "label=martinshorn") == EXPECTED


def test_labels_without_any_text_are_all_positive(saved):
    assert spans(saved("1\t2\t\n3\t4\n")) == [("a.wav", [(1, 2, True), (3, 4, True)])]


def test_a_recording_without_events_stays_in_the_evaluation(saved):
    path = saved("filename\tonset\toffset\tevent_label\na.wav\t1\t2\tsiren\nb.wav\t\t\t\n", "all.tsv")
    assert spans(path) == [("a.wav", [(1, 2, True)]), ("b.wav", [])]
    assert spans(saved("")) == [("a.wav", [])]


def test_a_table_of_labels_can_name_the_source(saved):
    path = saved("path,source,start_s,end_s,label\na.wav,roof,1,2,siren\n", "all.csv")
    assert read_truth([path]).recordings[0].source == "roof"


def test_raven_times_count_from_each_file_of_a_sequence(saved):
    path = saved(f"{RAVEN}\tBegin File\tFile Offset (s)\n1\tS\t1\t65\t70\t0\t1\tsiren\tb.wav\t5\n")
    assert spans(path) == [("b.wav", [(5, 10, True)])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1\t2\tsiren\n1\t2\tsiren\n", "line 2: this label is a duplicate of line 1"),
        ("5\t2\tsiren\n", "line 1: a label cannot run from 5 s to 2 s"),
        ("1\t2\tsiren\n3\t4\t\n", "line 2: this label has no text"),
        ('1\t2\t"horn\n3\t4\tsiren"\n', "line 1: .* a quotation mark"),
        ("l.5\t2.0\tsiren\n3\t4\tsiren\n", "line 1: the start is 'l.5'"),
        ("1\t2\tsiren\n3\tsoon\tsiren\n", "line 2: end_s is 'soon'"),
        ("path,is_siren\na.wav,1\n", "no column named source"),
    ],
)
def test_a_label_that_cannot_be_trusted_is_named(saved, text, message):
    with pytest.raises(InputError, match=message):
        spans(saved(text))


def test_a_recording_without_a_label_file_is_not_taken_to_be_empty(saved, tmp_path):
    with pytest.raises(InputError, match=r"a.wav: no labels in a.txt"):
        spans(tmp_path)


def test_labels_are_not_pooled_twice_or_across_kinds(saved, tmp_path):
    timed, clips = saved("1\t2\tsiren\n"), saved("path,source,is_siren\nb.wav,s,1\n", "m.csv")
    with pytest.raises(InputError, match=r"a.wav: a duplicate"):
        read_truth([timed, tmp_path / "a.wav"])
    with pytest.raises(SettingError, match="cannot be pooled"):
        read_truth([timed, clips])
