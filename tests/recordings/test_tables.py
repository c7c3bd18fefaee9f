import csv
import io

import pytest

from host_twin.errors import InputError
from host_twin.recordings.tables import read_table
from host_twin.text import spreadsheet_safe

SAVED_AS = {
    "clean": "path,is_siren,start_s\na b.wav,1,1.5\nü.wav,0,\n",
    "german excel": "\ufeffpath;is_siren;start_s\r\na b.wav;WAHR;1,5\r\nü.wav;FALSCH;\r\n;;\r\n",
    "tabs and spelled header": "Path \tIs Siren\tStart (s)\na b.wav\tyes\t1.5\nü.wav\tNo\n",
    "titles and blanks": 'sep=,\nMy "path, 2024,,\n\npath, is_siren, start_s\n\n'
    'a b.wav, TRUE, "1,5"\n,,\nü.wav,0.0,',
    "pandas and old mac": ",path,is_siren,start_s\r0,a b.wav,1.0,15e-1\r1,ü.wav,False,\r",
    "header repeated by cat": "path,is_siren,start_s\na b.wav,1,1.5\n\ufeffpath,is_siren,start_s\nü.wav,0,\n",
}


@pytest.mark.parametrize("kind", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(saved, kind):
    rows = read_table(saved(SAVED_AS[kind].encode()), ["path", "is_siren"])
    values = [(row.text("path"), row.flag("is_siren"), row.number("start_s", None)) for row in rows]
    assert values == [("a b.wav", True, 1.5), ("ü.wav", False, None)]


@pytest.mark.parametrize(
    "text",
    [
        "0.5,-60\n1,-61.5\n",
        "0,5;-60\n1;-61,5",
        "Log\n0,5\t-60\n1\t-61,5\n",
        " 0.5   -60\n 1.0  -61.5\n",
        "0,5 -60\n1 -61,5",
        "Time,Level\n.5,-60\n1,−61.5",
    ],
)
def test_a_log_may_have_other_names_or_no_header(saved, text):
    rows = read_table(
        saved(text.encode()), ["time", "db"], aliases={"level": "db"}, headerless=["time", "db"]
    )
    assert [(row.number("time"), row.number("db")) for row in rows] == [(0.5, -60), (1, -61.5)]


@pytest.mark.parametrize("cell", ["1.234,5", "1,234.5", "1 234,5", "1'234.5"])
def test_grouped_digits(saved, cell):
    (row,) = read_table(saved(f"a;b\n{cell};0".encode()), ["a"])
    assert row.number("a") == 1234.5


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "t.csv: the file is empty"),
        (b"Title\nfile;n\nx;1", "no column named yes; its columns are file, n"),
        (b"n,yes,N\n1,1,2", "line 1: two columns are named n"),
        (b'n,yes,note\n1,1,"two\nlines"\n\nabc,1', "line 5: n is 'abc', not a number"),
        (b"n,yes\nnan,1", "line 2: n is 'nan', not a finite number"),
        (b'n,yes\n"1,234",1', "thousands or decimals"),
        (b"n,yes\n1,maybe", "line 2: yes is 'maybe'"),
        (b"n,yes\n1,", "line 2: yes is empty"),
        (b"n,yes\n1,0,1", "line 2: 3 cells under 2 columns"),
        (b'n,yes,note\n1,1,"open\n2,0,x\n', "line 2: a quote is never closed"),
        ("n,yes\n1,1".encode("utf-16"), "not UTF-8"),
        (b"PK\3\4\xff\xfe", "not UTF-8"),
        (b"x" * 2**21, "over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_the_line_and_the_cause(saved, content, message):
    with pytest.raises(InputError, match=message):
        [(row.number("n"), row.flag("yes")) for row in read_table(saved(content, "t.csv"), ["n", "yes"])]


@pytest.mark.parametrize("text", ["=1+1", "+49", "-x.wav", "@a", "'=1", " =1"])
def test_formulas_are_defused_and_read_back(saved, text):
    file = io.StringIO()
    csv.writer(file).writerows([["name"], [spreadsheet_safe(text)]])
    assert spreadsheet_safe(text) == "'" + text
    assert [row.text("name") for row in read_table(saved(file.getvalue().encode()), ["name"])] == [text]


@pytest.mark.parametrize("text", ["a=b.wav", "-", "'tis", ""])
def test_harmless_text_is_left_alone(text):
    assert spreadsheet_safe(text) == text
