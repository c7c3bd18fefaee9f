"""Fills out/station-demo afresh, and on a terminal goes on serving it with live sensors.

The last quarter of an hour is synthetic streets, heard by the sensor's own C and sent over HTTP with clips.
The months before it are invented reports, so that the calendar has something to show.
"""

import shutil
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import tzinfo
from pathlib import Path
from threading import Thread
from typing import Any

import click
import numpy as np
import soundfile

from host_twin.device.simulation import simulate
from host_twin.station import ingest, sensors
from host_twin.station.messages import Report
from host_twin.station.store import Store, from_ms, now_ms, site_zone
from host_twin.synthesis import RATE, SIRENS, Sound, render
from tools.station_client import event_record, heard_record, running_station

FOLDER = Path("out/station-demo")
STREET_S = 900
HOUR_MS = 3_600_000
# Each sensor's days of history, and its sirens on an average day.
SITES = {"Hospital corner": (320, 48), "Ring road": (320, 26), "Back garden": (45, 9)}
OTHER_SOUNDS = ("car_alarm", "lorry", "dog_howl", "motorbike", "violin", "bells", "train_horn")


def invented_history(
    days: int, per_day: float, end_ms: int, zone: tzinfo, seed: int
) -> Iterator[dict[str, Any]]:
    """Busy afternoons and weekdays, and now and then an outage."""
    rng, outages = np.random.default_rng(seed), np.random.default_rng(0)  # one power line feeds them all
    off_hours = 0
    for hour in range(24 * days):
        start_ms = end_ms - (hour + 1) * HOUR_MS
        off_hours = int(outages.integers(5, 120)) if outages.random() < 0.0008 else off_hours - 1
        if off_hours > 0 or 100 <= hour < 109:
            continue
        local = from_ms(start_ms, zone)
        rate = per_day / 24 * (1 + 0.8 * np.cos((local.hour - 15) * np.pi / 12))
        rate *= (0.7 if local.weekday() > 4 else 1.12) * (1 + 0.3 * np.sin(hour / 900))
        yield heard_record(start_ms, 3600)
        for offset_s in rng.choice(3500, rng.poisson(rate), replace=False):
            loudest_db = rng.uniform(-45, -15)
            yield event_record(
                start_ms + 1000 * int(offset_s),
                seconds=rng.uniform(8, 40),
                score=rng.beta(9, 1) / 2 + 0.5,
                laeq_db=loudest_db - 6,
                lamax_db=loudest_db,
                repeat=rng.random() < 0.1,
            )


def write_street(path: Path, seed: int) -> None:
    rng = np.random.default_rng(seed)
    sounds = [
        Sound(
            str(rng.choice(OTHER_SOUNDS if turn % 4 else SIRENS)),
            start_s,
            rng.uniform(10, 25),
            rng.uniform(8, 24),
        )
        for turn, start_s in enumerate(np.arange(30, STREET_S - 60, 65) + rng.uniform(0, 30))
    ]
    soundfile.write(path, render(sounds, STREET_S, seed), RATE)


@click.command(help=__doc__)
@click.option("--port", default=8765, show_default=True)
def main(port: int) -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    tokens, start_ms = {}, now_ms() - 1000 * STREET_S
    with Store(FOLDER) as store, store.write() as db:
        for seed, (name, (days, per_day)) in enumerate(SITES.items(), 1):
            tokens[name] = sensors.add(db, name)
            records = list(invented_history(days, per_day, start_ms, site_zone(db), seed))
            ingest.take_report(db, sensors.find(db, name), Report(version=1, records=records), start_ms)

    stays = sys.stdin.isatty()
    with running_station(FOLDER, "--port", str(port if stays else 0)) as station:

        def hear(seed: int, name: str) -> None:
            street, state = FOLDER / f"street-{seed}.wav", FOLDER / f"sensor-{seed}"
            settings = {"station": station.url, "token": tokens[name], "clips": "all"}
            write_street(street, seed)
            simulate(street, state, settings=settings, start=from_ms(start_ms))
            click.echo(f"{name} has reported.")
            if stays:
                Thread(target=simulate, args=(street, state), kwargs={"loop": True}, daemon=True).start()

        with ThreadPoolExecutor() as pool:
            list(pool.map(hear, range(len(SITES)), SITES))
        click.echo("The last 15 minutes are synthetic streets; the counts before them are invented.")
        if stays:
            click.echo(f"Open {station.url}. The sensors go on listening until you press Ctrl-C.")
            with suppress(KeyboardInterrupt):
                station.process.wait()
    click.echo(f"To see it: {sys.executable} -m host_twin station serve --data {FOLDER}")


if __name__ == "__main__":
    main()
