"""`loop collect`."""

import signal
import sys
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any

import click

from host_twin.cli.loop import class_option, match_option
from host_twin.cli.options import Callback, clock_options
from host_twin.cli.station import with_store
from host_twin.cli.terminal import say
from host_twin.errors import InputError, SettingError
from host_twin.evaluation.manifest import Target
from host_twin.loop import adsb, events
from host_twin.loop.airspace import Site
from host_twin.loop.collecting import Collector, Rules, alarm_key, span_of
from host_twin.loop.requesting import Requester
from host_twin.loop.truth import Feed, Span, Truth, following
from host_twin.recordings import find_recordings, parse_zone
from host_twin.station import alarms, labelling, sensors
from host_twin.station.store import Store, from_ms, site_zone

Position = tuple[float, float, float]

LIVE_PAUSE_S = 300  # every recording passes through the sensor's flash, which wears
FATES = {
    "positive": "positives",
    "mined": "negatives kept for their score",
    "random": "negatives kept at random",
    "dropped": "negatives dropped",
    "surplus": "negatives not needed until there is a model",
    "unknown": "discarded because the truth became unknown",
    "silent": "discarded as silent",
    "known": "collected before",
    "lost": "never delivered",
}


def _position(_context: click.Context, _parameter: click.Parameter, text: str | None) -> Position | None:
    if text is None:
        return None
    with suppress(ValueError):
        if len(numbers := [float(part) for part in text.split(",")]) in (2, 3):
            return numbers[0], numbers[1], sum(numbers[2:])
    raise click.BadParameter("write it like -34.93,138.60,48")


def _setting(name: str, kind: click.IntRange | click.FloatRange, default: float, text: str) -> Callback:
    return click.option(name, type=kind, default=default, show_default=True, metavar="N", help=text)


@dataclass(frozen=True)
class _Source:
    """A truth sensor as it was asked for: ADS-B if there is a `site`."""

    name: str
    site: Site | None
    watch: events.Watch
    zone: tzinfo | None

    def log(self, recording: Span | None) -> Truth:
        if "://" in self.name:
            raise SettingError("a recording needs the log that was kept with it, not a live feed")
        path = Path(self.name)
        return (
            adsb.read_log(path, self.site, self.zone)
            if self.site
            else events.read_log(path, self.watch, recording)
        )

    def feed(self) -> Feed:
        return adsb.feed(self.name, self.site) if self.site else events.feed(self.name, self.watch)


@click.command()
@click.argument("paths", metavar="[RECORDING]...", nargs=-1)
@click.option("--sensor", metavar="NAME", help="The sensor to ask; or a name for the recordings' place.")
@click.option(
    "--adsb", "receiver", metavar="SOURCE", help="sbs://HOST:PORT, aircraft.json, or a log of either."
)
@click.option("--position", callback=_position, metavar="LAT,LON[,M]", help="Of the microphone, for --adsb.")
@click.option("--events", "timed", metavar="SOURCE", help="mqtt://HOST/TOPIC, or a table of times.")
@class_option
@match_option
@click.option("--truth-tz", metavar="ZONE", help="The zone of the truth's times that have no offset.")
@_setting("--near-km", click.FloatRange(0, 100), Site.near_km, "An aircraft this near gives a positive.")
@_setting("--clear-km", click.FloatRange(0, 100), Site.clear_km, "Negatives need none this near.")
@_setting(
    "--margin-s", click.FloatRange(0, 3600), events.Watch.margin_s, "Negatives keep this far from events."
)
@_setting("--positive-s", click.IntRange(2, 60), Rules.positive_s, "The length of a positive.")
@_setting("--negative-s", click.IntRange(2, 60), Rules.negative_s, "The length of a negative.")
@_setting("--keep-score", click.FloatRange(0, 1), Rules.keep_score, "Keep negatives that score this much.")
@_setting(
    "--random-share", click.FloatRange(0, 1), Rules.random_share, "Keep this share, whatever they score."
)
@click.option(
    "--pause-s",
    type=click.FloatRange(0, 86_400),
    metavar="N",
    help=f"Between negatives.  [default: {LIVE_PAUSE_S}, or 0 in a recording]",
)
@click.option(
    "--ignore-unplaced", is_flag=True, help="Aircraft that send no position do not hold up negatives."
)
@click.option("--trust", is_flag=True, help="Take the truth as the label, and ask nobody to listen.")
@click.option(
    "--for-s", type=click.FloatRange(0, 1e8), metavar="N", help="Stop asking the sensor after this long."
)
@with_store(create=True)
@clock_options
def collect(
    store: Store,
    paths: tuple[str, ...],
    sensor: str | None,
    receiver: str | None,
    position: Position | None,
    timed: str | None,
    target: str | None,
    match: str | None,
    truth_tz: str | None,
    near_km: float,
    clear_km: float,
    margin_s: float,
    pause_s: float | None,
    ignore_unplaced: bool,
    for_s: float | None,
    start: datetime | None,
    tz: tzinfo | None,
    recorder_tz: tzinfo | None,
    **rules: Any,
) -> None:
    """Queue clips for labelling, by what a truth sensor saw.

    They come from RECORDINGs, or else from --sensor. The class is by default aircraft with --adsb, and siren
    with --events.
    """
    if bool(receiver) == bool(timed) or bool(receiver) != bool(position):
        raise SettingError("give one truth sensor: --adsb with --position, or --events")
    if not (paths or sensor):
        raise SettingError("give recordings, or --sensor")
    target, local = target or ("aircraft" if receiver else "siren"), tz or site_zone(store.db)
    zone = parse_zone(truth_tz) if truth_tz else None
    site = position and Site(*position, near_km, clear_km, ignore_unplaced)
    watch = events.Watch(Target.parse(f"label={match}") if match else target, zone or local, margin_s)
    source = _Source(receiver or timed or "", site, watch, zone)
    with store.write() as db:
        number = (sensors.find_or_add if paths else sensors.find)(db, sensor or "Recordings")
    usual_pause_s = 0 if paths else LIVE_PAUSE_S
    collector = Collector(
        store, number, target, Rules(pause_s=usual_pause_s if pause_s is None else pause_s, **rules)
    )
    if paths:
        truth, problems = _from_recordings(collector, source, paths, start, recorder_tz or local)
    else:
        truth, problems = _from_sensor(collector, source, for_s, local), []
    _summarise(collector, truth)
    for problem in problems:
        say(problem)
    sys.exit(1 if problems else 0)


def _from_recordings(
    collector: Collector, source: _Source, paths: tuple[str, ...], start: datetime | None, zone: tzinfo
) -> tuple[Truth, list[str]]:
    files, spans, problems = list(find_recordings(paths)), {}, []
    if start and len(files) > 1:
        raise SettingError("--start is for one recording")
    for file in files:
        try:
            spans[file] = span_of(file, start, zone)
        except InputError as error:
            problems.append(str(error))
    if not spans:
        raise InputError("\n".join(problems))
    truth = source.log(spans[files[0]] if len(files) == 1 else None)
    for file, span in spans.items():
        if not (truth.watched.first(*span) or truth.near.first(*span)):
            known = (
                _shown(extent, zone)
                if (extent := truth.watched.extent() or truth.near.extent())
                else "no time"
            )
            problems.append(f"{file} is from {_shown(span, zone)}, but {source.name} tells of {known}.")
        try:
            collector.from_recording(file, span, truth)
        except InputError as error:
            problems.append(str(error))
    return truth, problems


def _shown(span: Span, zone: tzinfo) -> str:
    return " to ".join(from_ms(round(1000 * time), zone).isoformat(" ", "seconds") for time in span)


def _from_sensor(collector: Collector, source: _Source, for_s: float | None, zone: tzinfo) -> Truth:
    collector.on_take = lambda take, fate: say(f"{from_ms(round(1000 * take.start), zone):%H:%M:%S}  {fate}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the sensor's orders are put back
    with following(source.feed(), say) as truth, suppress(KeyboardInterrupt):
        say(f"This sensor will run what is promoted for {collector.target}. Ctrl-C stops collecting.")
        Requester(collector, truth).run(for_s, say)
    return truth


def _summarise(collector: Collector, truth: Truth) -> None:
    db, target = collector.store.db, collector.target
    for fate, meaning in FATES.items():
        if collector.fates[fate] or fate == "positive":
            click.echo(f"{collector.fates[fate]:>6}  {meaning}")
    click.echo(f"{truth.malformed:>6}  malformed lines skipped")
    if not collector.fates.keys() - {"positive"} and truth.watched.extent():
        say("The truth was never clear for long enough to give a negative.")
    if waiting := labelling.count_waiting(db, target):
        say(f"Clips that wait for a label, on the station's page /label?class={target}: {waiting}.")
    for alarm in alarms.raised(db):
        if alarm["key"] == alarm_key(target, collector.sensor):
            say(alarm["text"])
