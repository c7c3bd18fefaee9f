"""Templates, and what every page shows. All values are escaped."""

from collections.abc import Mapping
from datetime import date
from typing import Any
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from host_twin.station import alarms, counts, parity
from host_twin.station.store import Db, from_ms, now_ms, site_zone
from host_twin.station.web.site import Site, site_of
from host_twin.text import counted, plural

MOST_ALARMS_SHOWN = 3


def duration(seconds: float) -> str:
    if seconds >= 3570:
        return f"{seconds / 3600:,.1f}".removesuffix(".0") + "\xa0h"
    return f"{seconds / 60:.0f}\xa0min" if seconds >= 90 else f"{seconds:.0f}\xa0s"


def ago(time_ms: int) -> str:
    seconds = abs(now_ms() - time_ms) / 1000
    if seconds < 90:
        return "just now"
    length = counted(round(seconds / 86_400), "day") if seconds > 2 * 86_400 else duration(seconds)
    return f"{length} {'ago' if time_ms < now_ms() else 'ahead'}"


def short_date(day: date) -> str:
    return f"{day:%a} {day.day} {day:%b}"


def link(path: str, query: Mapping[str, object], **changes: object) -> str:
    """An address with those of the values that are not None or empty."""
    values = {name: value for name, value in {**query, **changes}.items() if value not in (None, "")}
    return f"{path}?{urlencode(values)}" if values else path


templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters |= {each.__name__: each for each in (duration, ago, counted, plural, short_date)}
templates.filters["number"] = "{:,}".format
templates.globals |= {"link": link, "from_ms": from_ms, "PARITY": parity.MEANINGS}


def pulse(site: Site) -> str:
    """Changes when there is something new to show."""
    latest = site.store.db.execute(
        "SELECT (SELECT max(id) FROM events), (SELECT max(id) FROM clips), "
        "(SELECT total(times) FROM alarms), "
        "(SELECT total(ended) FROM (SELECT ended FROM events ORDER BY id DESC LIMIT 100))"
    ).fetchone()
    return "-".join(map(str, [*latest, len(site.troubles)]))


def page(request: Request, template: str, **values: Any) -> HTMLResponse:
    site = site_of(request)
    db = site.store.db
    raised, troubles = alarms.raised(db), list(site.troubles.values())
    if site.store.is_nearly_full():
        troubles.append(
            "The disk is nearly full, so new audio stays on the sensors. Free space, or run `station prune`."
        )
    shared = {
        "path": request.url.path,
        "zone": site_zone(db),
        "classes": counts.classes(db),
        "alarms": raised[:MOST_ALARMS_SHOWN],
        "more_alarms": len(raised[MOST_ALARMS_SHOWN:]),
        "troubles": troubles,
        "can_log_out": site.needs_login,
        "pulse": pulse(site),
    }
    return HTMLResponse(templates.get_template(template).render(shared | values))


def plain_page(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    """A page that shows nothing of the station, and so needs no login."""
    return HTMLResponse(templates.get_template(template).render(values), status)


def refusal(request: Request, status: int, reason: str, headers: Mapping[str, str] | None = None) -> Response:
    if "text/html" not in request.headers.get("accept", ""):
        return JSONResponse({"ok": False, "error": reason}, status, headers)
    response = plain_page("error.html", status, reason=reason[:1].upper() + reason[1:])
    response.headers.update(headers or {})
    return response


def sensor_names(db: Db) -> list[tuple[int, str]]:
    return [(sensor, name) for sensor, name in db.execute("SELECT id, name FROM sensors ORDER BY name")]
