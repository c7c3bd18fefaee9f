"""`synth`: write a synthetic street scene and its labels."""

from pathlib import Path

import click

from host_twin.cli.terminal import percent_bar


@click.command("synth")
@click.argument("out", metavar="OUT.wav", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--minutes", type=float, default=10.0, show_default=True, help="Length of the scene.")
@click.option("--seed", type=int, default=0, show_default=True, help="The same seed gives the same scene.")
@click.option("--no-sirens", is_flag=True, help="Leave the sirens out, to count false alarms.")
def command(out: Path, minutes: float, seed: int, no_sirens: bool) -> None:
    """Write a synthetic street to OUT.wav, and its labels, in Audacity's format, to OUT.txt."""
    from host_twin.synthesis import RATE, street
    from host_twin.synthesis.saving import save_scene

    labels, blocks = street(minutes, seed, sirens=not no_sirens)
    samples = round(minutes * 60 * RATE)
    with percent_bar(samples) as progress:
        label_path = save_scene(out, labels, blocks, samples, progress)
    sirens = sum(label.label == "siren" for label in labels)
    counts = f"minutes: {minutes:g}, sirens: {sirens}, other sounds: {len(labels) - sirens}"
    click.echo(f"Wrote {out} and {label_path} ({counts})", err=True)
