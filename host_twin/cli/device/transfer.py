"""`device record`, `verify` and `push-model`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from host_twin.binding import RATE_HZ, Model
from host_twin.cli.device import port_option
from host_twin.cli.terminal import percent_bar
from host_twin.device import status as words
from host_twin.device import transfer
from host_twin.device.link import Link
from host_twin.device.verify import Samples, verify
from host_twin.errors import InputError
from host_twin.recordings import open_recording
from host_twin.text import printable


@click.command()
@click.argument("out", metavar="OUT.wav", type=click.Path(dir_okay=False, path_type=Path))
@port_option
@click.option("--seconds", type=click.IntRange(1, 3600), default=10, show_default=True)
def record(out: Path, port: str | None, seconds: int) -> None:
    """Save what the detector hears, bit for bit. Ctrl-C keeps what has come."""
    with Link(port) as link, percent_bar(seconds * RATE_HZ) as progress:
        made = transfer.record(link, out, seconds, progress)
    click.echo(f"Wrote {made.samples / RATE_HZ:g} s to {out}", err=True)
    gaps = made.lost_samples and f"{made.lost_samples / RATE_HZ:g} s were lost, and are written as silence"
    if causes := [cause for cause in (made.problem, gaps) if cause]:
        raise InputError(f"{out}: {'; '.join(causes)}")


def _first(blocks: Iterable[Samples], samples: int) -> Iterator[Samples]:
    for block in blocks:
        yield block[:samples]
        if (samples := samples - len(block)) <= 0:
            return


@click.command("verify")
@click.argument("file")
@port_option
@click.option("--model", metavar="FILE", help="The model that the sensor runs, if not the default one.")
@click.option("--seconds", type=click.IntRange(1), help="Use only this much of the recording.")
def verify_bits(file: str, port: str | None, model: str | None, seconds: int | None) -> None:
    """Stream FILE through the sensor, and compare its bits with the twin's."""
    loaded = Model.load(model) if model else None
    with open_recording(file) as recording, Link(port) as link:
        blocks = _first(recording.blocks(), seconds * RATE_HZ) if seconds else recording.blocks()
        with percent_bar(min(filter(None, [seconds, recording.seconds]), default=0) * RATE_HZ) as progress:
            agreed = verify(link, blocks, loaded, progress)
    if agreed.frames:
        click.echo(
            f"Identical over {agreed.seconds:g} s: frames: {agreed.frames:,}, events: {agreed.events}, "
            f"evidence checksum {agreed.evidence_checksum:08x}"
        )
    if recording.problem or not agreed.frames:
        raise InputError(recording.problem or f"{file}: too short to compare")


@click.command("push-model")
@click.argument("file", required=False)
@port_option
@click.option("--previous", "back", flag_value="previous", help="Go back to the model before this one.")
@click.option("--builtin", "back", flag_value="builtin", help="Go back to the firmware's own model.")
def push_model(file: str | None, port: str | None, back: str | None) -> None:
    """Make the sensor run the model in FILE. If that fails, the old one runs on."""
    if bool(file) == bool(back):
        raise click.UsageError("give one of FILE, --previous and --builtin")
    model = Model.load(file) if file else None
    with Link(port) as link:
        if model:
            with percent_bar(len(model.chip_bytes)) as progress:
                transfer.push_model(link, model, progress)
        else:
            link.ask(f"model {back}")
        click.echo(printable(f"The sensor runs model {words.describe(link.status())['model']}"))
