"""The pages that people look at, and their few forms."""

from datetime import date, datetime, timedelta
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Path, Query, Request, Response
from fastapi.responses import RedirectResponse, StreamingResponse
from pydantic import Field, model_validator

from host_twin.station import alarms, counts, labelling, listing, rounds, sensors
from host_twin.station.manifest import target_column
from host_twin.station.messages import Count, Message, Name
from host_twin.station.store import Db, now_ms, site_zone, to_ms
from host_twin.station.web.charts import USUAL_DAYS, charts
from host_twin.station.web.limits import read_form
from host_twin.station.web.rendering import page, pulse, sensor_names
from host_twin.station.web.site import site_of

LATEST_EVENTS = 5
PAGE_ROWS = 50

Day = Annotated[date, Field(ge=date(1900, 1, 1), le=date(2300, 1, 1))]
SensorId = Annotated[int, Path(ge=1, lt=1 << 53)]
Class = Annotated[Name | None, Query(alias="class")]

router = APIRouter()


class Choices(Message):
    """A page's query. An empty field of a form is no choice."""

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, values: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in values.items() if value != ""}

    def chosen(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)


class OverviewChoices(Choices):
    sensor: Count = counts.ALL_SENSORS
    label: Name | None = None
    day: Day | None = None


class EventChoices(Choices):
    sensor: Count = counts.ALL_SENSORS
    label: str = listing.DETECTIONS
    first: Day | None = None
    last: Day | None = None
    hour: Annotated[int, Field(ge=0, le=23)] | None = None
    min_score: Annotated[float, Field(ge=0, le=1)] = 0.0
    audio: str = ""
    before: Annotated[str, Field(pattern=r"^-?[0-9]{1,15}_[0-9]{1,15}$")] | None = None

    def filter(self) -> listing.Filter:
        return listing.Filter(**self.model_dump(exclude={"before"}))


@router.get("/")
def overview(request: Request, choices: Annotated[OverviewChoices, Query()]) -> Response:
    db = site_of(request).store.db
    zone, label = site_zone(db), choices.label or counts.classes(db)[0]
    shown, now = counts.Counts(db, zone, label, choices.sensor), datetime.now(zone)
    latest_day = shown.latest_day() or now.date()
    is_archive = now.date() - latest_day > timedelta(7)
    day = choices.day or (latest_day if is_archive else now.date())
    tomorrow = listing.Place(to_ms(now + timedelta(1)), 0)
    latest, _ = listing.search(
        db, listing.Filter(choices.sensor, label, last=choices.day), zone, LATEST_EVENTS, tomorrow
    )
    return page(
        request,
        "overview.html",
        choices=choices,
        label=label,
        day=day,
        today=now.date(),
        one_day=timedelta(1),
        usual_days=USUAL_DAYS,
        charts=charts(shown, day, now),
        latest=latest,
        census=sensors.census(db, now_ms()),
        sensors=sensor_names(db),
    )


@router.get("/events")
def events(request: Request, choices: Annotated[EventChoices, Query()]) -> Response:
    db = site_of(request).store.db
    before = listing.Place(*map(int, choices.before.split("_"))) if choices.before else None
    rows, reached = listing.search(db, choices.filter(), site_zone(db), PAGE_ROWS, before)
    values = {"rows": rows, "reached": reached, "is_full": len(rows) == PAGE_ROWS}
    return page(request, "events.html", choices=choices, sensors=sensor_names(db), **values)


@router.get("/events.{format_}")
def download(
    request: Request, format_: Literal["csv", "jsonl"], choices: Annotated[EventChoices, Query()]
) -> Response:
    batches = listing.export(site_of(request).store, choices.filter(), format_)
    headers = {"Content-Disposition": f'attachment; filename="events.{format_}"'}
    return StreamingResponse(batches, 200, headers, "text/csv" if format_ == "csv" else "application/jsonl")


@router.get("/label")
def label(request: Request, target: Class = None) -> Response:
    return page(request, "label.html", target=target or counts.classes(site_of(request).store.db)[0])


@router.get("/results")
def results(request: Request, target: Class = None) -> Response:
    db = site_of(request).store.db
    target = target or counts.classes(db)[0]
    latest = db.execute(
        "SELECT clips.name AS clip, clips.time_ms, clips.timed, answer, sampled, label, score, "
        "sensors.name AS sensor_name, trim_start_s, trim_end_s FROM clips "
        "LEFT JOIN events USING (sensor, key) JOIN sensors ON sensors.id = sensor "
        "WHERE target = ? AND answer IS NOT NULL ORDER BY labelled_ms DESC LIMIT ?",
        (target, PAGE_ROWS),
    ).fetchall()
    values = {"results": labelling.results(db, target), "waiting": labelling.count_waiting(db, target)}
    return page(request, "results.html", target=target, column=target_column(target), latest=latest, **values)


@router.get("/loop")
def loop(request: Request, target: Class = None) -> Response:
    db = site_of(request).store.db
    looped = rounds.classes(db)
    target = target or next(iter(looped), counts.DEFAULT_CLASS)
    intakes = rounds.intakes(db, target)
    return page(
        request,
        "loop.html",
        target=target,
        looped=looped,
        history=[(row, intakes[row["id"]]) for row in rounds.history(db, target)],
        pending=intakes[None],
        standing=rounds.standing(db, target),
        waiting=labelling.count_waiting(db, target),
    )


@router.get("/sensors")
def sensor_list(request: Request, named: str = "", skip: Annotated[Count, Query()] = 0) -> Response:
    db = site_of(request).store.db
    rows = sensors.health(db, now_ms(), named=named, limit=PAGE_ROWS + 1, offset=skip)
    values = {"rows": rows[:PAGE_ROWS], "next_skip": skip + PAGE_ROWS if rows[PAGE_ROWS:] else None}
    return page(request, "sensors.html", named=named, census=sensors.census(db, now_ms()), **values)


def _health(db: Db, sensor: int) -> dict[str, Any]:
    if not (rows := sensors.health(db, now_ms(), sensor=sensor)):
        raise HTTPException(404, "no such sensor")
    return rows[0]


@router.get("/sensors/{sensor}")
def sensor_page(request: Request, sensor: SensorId) -> Response:
    db = site_of(request).store.db
    outcomes = db.execute(
        "SELECT parity, count(*) FROM clips WHERE sensor = ? AND parity IS NOT NULL GROUP BY 1", (sensor,)
    ).fetchall()
    failed = db.execute(
        "SELECT name AS clip, time_ms, parity, kept FROM clips WHERE sensor = ? "
        "AND parity IN ('differs', 'damaged') ORDER BY id DESC LIMIT 10",
        (sensor,),
    ).fetchall()
    return page(request, "sensor.html", sensor=_health(db, sensor), outcomes=outcomes, failed=failed)


@router.post("/sensors")
async def add_sensor(request: Request) -> Response:
    name = (await read_form(request)).get("name", "")
    token = await site_of(request).write(lambda db: sensors.add(db, name))
    return page(request, "token.html", name=name, token=token)


@router.post("/sensors/{sensor}/token")
async def new_token(request: Request, sensor: SensorId) -> Response:
    site = site_of(request)
    name = _health(site.store.db, sensor)["name"]
    return page(
        request, "token.html", name=name, token=await site.write(lambda db: sensors.new_token(db, sensor))
    )


@router.post("/sensors/{sensor}/revoke")
async def revoke(request: Request, sensor: SensorId) -> Response:
    await site_of(request).write(lambda db: sensors.revoke(db, sensor))
    return RedirectResponse(f"/sensors/{sensor}", 303)


@router.post("/api/alarms/dismiss", status_code=204)
async def dismiss(request: Request) -> None:
    key = (await read_form(request)).get("key", "")
    await site_of(request).write(lambda db: alarms.dismiss(db, key))


@router.get("/api/pulse")
async def give_pulse(request: Request) -> str:
    return pulse(site_of(request))
