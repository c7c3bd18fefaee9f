"""`train-head`: a head for `tag`."""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from host_twin.cli.learning import listed, prepare_folder, progress
from host_twin.cli.terminal import format_option, say
from host_twin.errors import SettingError
from host_twin.evaluation.summary import percent
from host_twin.tagging.examples import read_examples
from host_twin.tagging.head import PUBLISHED_BACKBONE, PUBLISHED_CLASSES, write_head
from host_twin.text import table_text

if TYPE_CHECKING:
    from host_twin.tagging.learning import ClassReport


@click.command("train-head", context_settings={"show_default": True})
@click.argument("manifest", type=click.Path(path_type=Path))
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), required=True, help="The head's folder."
)
@click.option(
    "--backbone", metavar="NAME", default=PUBLISHED_BACKBONE, help="A hub name[@revision], or a folder."
)
@click.option(
    "--classes",
    metavar="A,B",
    multiple=True,
    callback=listed,
    help="Your own classes. vehicle=car+tram joins labels.  [default: the 17 published]",
)
@click.option(
    "--target", metavar="COLUMN", default="label", help="The labels. A column is_CLASS overrides it."
)
@click.option("--distil", is_flag=True, help="Also learn from the columns that `tag --manifest` adds.")
@click.option(
    "--teacher",
    metavar="CLASS=COLUMN",
    multiple=True,
    callback=listed,
    help="Distil a class from this column of probabilities.",
)
@click.option("--alpha", type=click.FloatRange(0, 1), default=0.5, help="The teacher's share of the loss.")
@click.option(
    "--temperature", type=click.FloatRange(1, 100), default=4.0, help="How far logits are softened."
)
@click.option(
    "--epochs", type=click.IntRange(1, 10_000), metavar="N", default=12, help="Passes over the data."
)
@click.option(
    "--seed", type=click.IntRange(0, 2**31), metavar="N", default=0, help="For the splits and weights."
)
@format_option("json")
def command(
    manifest: Path,
    out: Path,
    backbone: str,
    classes: list[str],
    target: str,
    distil: bool,
    teacher: list[str],
    format_: str,
    **recipe: Any,
) -> None:
    """Train a head on labelled clips, and score each class on held-out sources."""
    teachers = dict(text.partition("=")[::2] for text in teacher)
    if not all(teachers.values()):
        raise SettingError("--teacher takes CLASS=COLUMN, such as siren=yamnet")
    taught = teachers if distil or teachers else None
    examples = read_examples(manifest, classes or PUBLISHED_CLASSES, column=target, teachers=taught)

    from host_twin.tagging.backbones import load_backbone
    from host_twin.tagging.hearing import hear
    from host_twin.tagging.learning import Recipe, train_head

    network = load_backbone(backbone)
    prepare_folder(out)
    paths = [str(entry.path) for entry in examples.entries]
    outputs = {}
    for row, heard in zip(progress(range(len(paths)), "clips"), hear(paths, network.forward), strict=True):
        if heard.problem:
            say(f"Left out {heard.problem}")
        else:
            outputs[row] = np.stack(heard.outputs)
    examples = examples.only(np.array(list(outputs), np.intp))
    head, reports = train_head(examples, list(outputs.values()), network, Recipe(**recipe), progress)
    write_head(head, out)
    click.echo(
        json.dumps([asdict(each) for each in reports], indent=2) if format_ == "json" else _table(reports)
    )
    say(f"{len(outputs):,} clips of {len(set(examples.sources)):,} sources. The head is in {out}.")
    sys.exit(int(len(outputs) < len(paths)))


def _table(reports: Sequence["ClassReport"]) -> str:
    def cells(recall: float, false_positive_rate: float, f1: float) -> list[str]:
        return [percent(recall), percent(false_positive_rate), f"{f1:.2f}"]

    tested = [each for each in reports if each.note is None]
    figures = np.array([(each.recall, each.false_positive_rate, each.f1) for each in tested], float)
    rows = [["Held-out sources", "Clips", "Sources", "Threshold", "Recall", "False positives", "F1"]]
    for each, row in zip(tested, figures, strict=True):
        rows.append([each.name, str(each.clips), str(each.sources), f"{each.threshold:.3f}", *cells(*row)])
    lines = [table_text([*rows, ["mean", "", "", "", *cells(*figures.mean(axis=0))]])] if tested else []
    for note in dict.fromkeys(each.note for each in reports if each.note):
        lines.append(f"{note.capitalize()}: {', '.join(each.name for each in reports if each.note == note)}.")
    return "\n".join(lines)
