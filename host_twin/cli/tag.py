"""`tag`: the second opinion, on recordings, a manifest or a station's clips."""

import csv
import json
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from host_twin.cli.learning import prepare_folder, progress
from host_twin.cli.terminal import format_option, say
from host_twin.errors import SettingError
from host_twin.tagging.head import SETTINGS_FILE, is_bare
from host_twin.text import printable, spreadsheet_safe

if TYPE_CHECKING:
    from host_twin.tagging.tagger import Tagger, Tags

WATCH_S = 10.0

_PATH = click.Path(path_type=Path)

Load = Callable[[], "Tagger"]  # called once everything quicker has been checked


@click.command("tag")
@click.argument("paths", metavar="PATH...", nargs=-1)
@click.option("--head", type=_PATH, metavar="DIR", required=True, help="A folder with head_weights.bin.")
@click.option("--backbone", metavar="NAME", help="A hub name or a folder.  [default: the head's own]")
@format_option("jsonl", "csv")
@click.option("--manifest", type=_PATH, help="Tag its clips, and add a column tag_CLASS for each class.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Where that manifest goes.")
@click.option("--station", type=_PATH, metavar="DIR", help="Name a station's clips, and order its queue.")
@click.option("--watch", is_flag=True, help="With --station, go on as clips arrive.")
def command(
    paths: tuple[str, ...],
    head: Path,
    backbone: str | None,
    format_: str,
    manifest: Path | None,
    out: Path | None,
    station: Path | None,
    watch: bool,
) -> None:
    """Name the sounds in recordings, with a pretrained backbone and a head from train-head."""
    if bool(paths) + bool(manifest) + bool(station) != 1:
        raise SettingError("give recordings, or --manifest, or --station")
    if bool(manifest) != bool(out) or (watch and not station):
        raise SettingError("--out goes with --manifest, and --watch with --station")

    def load() -> "Tagger":
        from host_twin.tagging.tagger import load_tagger

        tagger = load_tagger(head, backbone)
        if is_bare(head):
            inputs = "probabilities" if tagger.head.takes_probabilities else "logits"
            say(f"No {SETTINGS_FILE}: assuming the 17 published classes, {inputs} in, and thresholds of 0.5.")
        if tagger.head.untrained:
            say(f"Untrained, so never named: {', '.join(tagger.head.untrained)}.")
        return tagger

    if station:
        _name_clips(station, load, watch)
    elif manifest and out:
        sys.exit(int(_score_manifest(manifest, out, load)))
    else:
        tagger = load()
        sys.exit(int(_print(tagger.tag(paths), tagger.head.trained, format_)))


def _print(all_tags: Iterable["Tags"], classes: list[str], format_: str) -> bool:
    failed = False
    table = csv.writer(sys.stdout, lineterminator="\n")
    if format_ == "csv":
        table.writerow(["file", "labels", *map(spreadsheet_safe, classes)])
    for tags in all_tags:
        if tags.problem:
            failed = True
            say(tags.problem)
        if not tags.scores:
            continue
        if format_ == "jsonl":
            click.echo(
                json.dumps({name: getattr(tags, name) for name in ("file", "labels", "scores", "at_s")})
            )
        elif format_ == "csv":
            table.writerow(
                [*map(spreadsheet_safe, (tags.file, ";".join(tags.labels))), *tags.scores.values()]
            )
        else:
            named = ", ".join(
                f"{name} {tags.scores[name]:.2f} at {tags.at_s[name]} s" for name in tags.labels
            )
            click.echo(printable(f"{tags.file}  {named or '-'}"))
    return failed


def _score_manifest(path: Path, out: Path, load: Load) -> bool:
    from host_twin.tagging.scoring import ScoredManifest

    if out.suffix.lower() != ".csv" or (out.exists() and out.samefile(path)):
        raise SettingError(f"--out {out}: it must be another file, whose name ends in .csv")
    manifest = ScoredManifest(path)
    prepare_folder(out.parent)
    tagger = load()
    steps = progress(range(len(manifest.files)), "clips")
    all_tags = [tags for _, tags in zip(steps, tagger.tag_files(map(str, manifest.files)), strict=True)]
    manifest.write(out, all_tags, tagger.head.trained)
    problems = [tags.problem for tags in all_tags if tags.problem]
    for problem in problems:
        say(problem)
    return bool(problems)


def _name_clips(folder: Path, load: Load, watch: bool) -> None:
    from host_twin.station.opinions import give_opinions
    from host_twin.station.store import Store

    with Store(folder, create=False) as store:
        tagger = load()
        while True:
            for opinion in give_opinions(
                store, lambda clip: tagger.tag_samples(clip).labels, tagger.head.trained
            ):
                click.echo(printable(f"{opinion.clip}  {opinion.text}{'  (disputed)' * opinion.disputed}"))
            if not watch:
                return
            time.sleep(WATCH_S)
