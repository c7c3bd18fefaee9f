"""Merge a PlatformIO build into one image, to be flashed at address 0.

    python -m tools.merge_image devkitc
    esptool write-flash 0 .pio/build/devkitc/siren-twin-devkitc.bin

The image ends before the models, the settings and the spool, so flashing it keeps them.
"""

import csv
from pathlib import Path

import click
from esptool import FatalError
from esptool.cmds import merge_bin

ROOT = Path(__file__).parents[1]
TABLE_OFFSET = 0x8000


def partitions() -> dict[str, range]:
    """Each partition's addresses, by its name."""
    lines = (ROOT / "firmware_esp32s3/partitions.csv").read_text().splitlines()
    rows = csv.reader((line for line in lines if not line.startswith("#")), skipinitialspace=True)
    return {name: range(int(start, 0), int(start, 0) + int(size, 0)) for name, _, _, start, size in rows}


@click.command()
@click.argument("environment")
@click.option("--build-dir", type=click.Path(path_type=Path), default=ROOT / ".pio/build")
def main(environment: str, build_dir: Path) -> None:
    """Merge the build of ENVIRONMENT, devkitc or xiao_sense, into one image."""
    build, table = build_dir / environment, partitions()
    places = {
        build / "bootloader.bin": range(TABLE_OFFSET),
        build / "partitions.bin": range(TABLE_OFFSET, table["otadata"].start),
        build / "ota_data_initial.bin": table["otadata"],
        build / "firmware.bin": table["app0"],
    }
    for path, place in places.items():
        if not path.is_file():
            raise click.ClickException(f"{path} is missing; first run: pio run -e {environment}")
        if path.stat().st_size > len(place):
            raise click.ClickException(f"{path} is over the {len(place):,} bytes that it has in flash")
    image = build / f"siren-twin-{environment}.bin"
    try:
        merge_bin([(place.start, str(path)) for path, place in places.items()], "esp32s3", str(image))
    except FatalError as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
