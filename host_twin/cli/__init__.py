"""The command line. Each command is the `command` of a module here, imported only when it is called."""

import gc
import importlib
import sys
from typing import Any, NamedTuple, cast

import click

from host_twin.errors import InputError, SettingError


class Entry(NamedTuple):
    summary: str
    extra: str | None = None


COMMANDS = {
    "replay": Entry("List the sirens in recordings.", extra="cluster"),
    "report": Entry("Count sirens by hour and day, with rates and levels.", extra="cluster"),
    "synth": Entry("Write a synthetic street scene and its labels."),
    "evaluate": Entry("Score a detector against labels."),
    "tune": Entry("Choose detector settings on labelled recordings."),
    "train": Entry("Train a model for the chip.", extra="train"),
    "study": Entry("Show how much a score depends on the way the data is split.", extra="study"),
    "predict": Entry("Run the model that a study saved.", extra="study"),
    "tag": Entry("Name the sounds in recordings: a second opinion.", extra="tag"),
    "train-head": Entry("Train a head for tag.", extra="tag"),
    "simulate": Entry("Run the sensor's own C on this computer, fed from a file.", extra="device"),
    "device": Entry("Set up, watch and check a board over serial.", extra="device"),
    "station": Entry("Collect from sensors; see and label what they heard.", extra="station"),
    "loop": Entry("Gather labelled audio by a truth sensor; retrain and promote.", extra="loop"),
    "listen": Entry("Count sirens live from a sound card.", extra="device"),
}


def _load(module: str) -> click.Command:
    """What is imported stays for good. Sparing it the garbage collector saves a seventh of start-up."""
    if module not in sys.modules:
        gc.disable()
        try:
            importlib.import_module(module)
        finally:
            gc.freeze()
            gc.enable()
    return cast(click.Command, sys.modules[module].command)


class Commands(click.Group):
    """Loads commands on demand, and turns the library's errors into one line and an exit status."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        ctx.invoked_subcommand = cmd_name  # click sets it only after the import, which may lack an extra
        return _load(f"{__name__}.{cmd_name.replace('-', '_')}")

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, entry.summary) for name, entry in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SettingError as error:
            raise click.UsageError(str(error)) from error
        except BrokenPipeError:
            raise  # click ends quietly on a closed pipe
        except InputError as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            name = error.filename2 or error.filename
            raise click.ClickException(f"{name}: {error.strerror}" if name else str(error)) from error
        except ModuleNotFoundError as error:
            extra = COMMANDS[ctx.invoked_subcommand].extra if ctx.invoked_subcommand else None
            if extra is None or (error.name or "").startswith("host_twin"):  # no extra builds the C
                raise
            raise click.ClickException(
                f"this command needs {error.name}. In the siren-twin checkout, run: "
                f'{sys.executable} -m pip install ".[{extra}]"'
            ) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="siren-twin")
def main() -> None:
    """Count sirens in recordings with the C that runs on the chip."""
