"""A survey as text."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields
from typing import Any

from host_twin.reporting.buckets import CONFIDENCE, Bucket, Grouping
from host_twin.reporting.survey import Survey
from host_twin.text import printable, spreadsheet_safe, table_text

_HEADINGS = (
    "sirens",
    "repeats",
    "hours",
    "per hour",
    f"{CONFIDENCE:.0%} interval",
    "siren s",
    "LAeq",
    "LAmax",
)
_COLUMNS = ["recorder", "by", *(field.name for field in fields(Bucket))]


def _records(survey: Survey, groupings: Sequence[Grouping]) -> Iterator[dict[str, Any]]:
    for recorder in survey.recorders:
        for by in groupings:
            for bucket in survey.buckets(recorder, by):
                yield {"recorder": recorder, "by": by, **asdict(bucket)}


def as_json(survey: Survey, groupings: Sequence[Grouping]) -> str:
    return json.dumps(list(_records(survey, groupings)), indent=1) + "\n"


def as_csv(survey: Survey, groupings: Sequence[Grouping]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, _COLUMNS, lineterminator="\n")
    writer.writeheader()
    for record in _records(survey, groupings):
        writer.writerow(record | {"recorder": spreadsheet_safe(printable(record["recorder"]))})
    return text.getvalue()


def as_table(survey: Survey, groupings: Sequence[Grouping], unit: str) -> str:
    lines = []
    for recorder in survey.recorders:
        rows: list[Sequence[str]] = []
        for by in groupings:
            if buckets := survey.buckets(recorder, by):
                rows += [
                    (),
                    ("" if by == "total" else by.replace("_", " "), *_HEADINGS),
                    *map(_cells, buckets),
                ]
        lines += [f"Recorder {printable(recorder)}", table_text(rows), ""]
    lines.append(
        f"Times are in {survey.zone_name}; levels are the sirens', in {unit}. Rates leave out repeats."
    )
    return "\n".join(lines) + "\n"


def _cells(bucket: Bucket) -> tuple[str, ...]:
    if bucket.per_hour is None and not bucket.siren_s:
        return (bucket.key, "no data")

    def shown(value: float | None, digits: int) -> str:
        return "-" if value is None else f"{value:.{digits}f}"

    return (
        bucket.key,
        str(bucket.sirens),
        str(bucket.repeats),
        shown(bucket.hours_recorded, 2 if bucket.hours_recorded >= 0.1 else 4),
        shown(bucket.per_hour, 2),
        f"{shown(bucket.per_hour_low, 2)} to {shown(bucket.per_hour_high, 2)}",
        shown(bucket.siren_s, 0),
        shown(bucket.laeq_db, 1),
        shown(bucket.lamax_db, 1),
    )
