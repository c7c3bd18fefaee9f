"""Words for people, and users' text made safe to show."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest


def printable(text: str) -> str:
    """Text with escapes for whatever would break a line, a column or a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def clock(seconds: float) -> str:
    """Seconds as h:mm:ss.s"""
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def plural(noun: str) -> str:
    return noun if noun.endswith(("craft", "s")) else f"{noun}s"


def duration(seconds: float) -> str:
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    if round(seconds) < 3600:
        return "{} min {} s".format(*divmod(round(seconds), 60)).removesuffix(" 0 s")
    return "{:,} h {} min".format(*divmod(round(seconds / 60), 60)).removesuffix(" 0 min")


def spreadsheet_safe(text: str) -> str:
    """Text for a CSV cell, with an apostrophe in front if a spreadsheet would run it as a formula.

    `Row.text` takes the apostrophe off again. Write numbers without this.
    """
    risky = text.lstrip("' ").startswith(("=", "+", "-", "@", "\t", "\r", "\n")) and text != "-"
    return f"'{text}" if risky else text


def table_text(table: Iterable[Sequence[str]]) -> str:
    """The first column to the left, and the others to the right. Rows may be short."""
    rows = [[printable(cell) for cell in row] for row in table]
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    return "\n".join(
        "  ".join([*map(str.ljust, row[:1], widths), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    )
