"""The web application."""

import logging
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from host_twin.errors import InputError, SettingError
from host_twin.reporting import summarise
from host_twin.station.store import Store
from host_twin.station.web import label_api, login, media, pages, sensor_api
from host_twin.station.web.guard import Guard
from host_twin.station.web.rendering import refusal, templates
from host_twin.station.web.site import Site, site_of
from host_twin.station.web.writer import Writer

log = logging.getLogger(__name__)


def create_app(store: Store, *, public: bool = False) -> FastAPI:
    """`public` says that it listens beyond loopback, so that every page needs a login."""
    app = FastAPI(lifespan=_lifespan, openapi_url=None)
    app.state.site = Site(store, Writer(store), public)
    app.get("/healthz")(_healthz)
    for module in (sensor_api, pages, label_api, media, login):
        app.include_router(module.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.add_middleware(Guard)
    for kind in (HTTPException, RequestValidationError, InputError, SettingError, ClientDisconnect):
        app.add_exception_handler(kind, _refuse)
    app.add_exception_handler(sqlite3.DatabaseError, _storage_failed)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    summarise([], UTC, "total")  # load SciPy and the templates now, and not for the first visitor
    for name in templates.list_templates():
        templates.get_template(name)
    yield
    app.state.site.write.close()


async def _healthz() -> dict[str, bool]:
    return {"ok": True}


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(request, error.status_code, error.detail, error.headers)
    if isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        return refusal(request, 400, f"{problem['loc'][-1]}: {problem['msg']}")
    return refusal(request, 400, str(error))


async def _storage_failed(request: Request, error: Exception) -> Response:
    """Nothing was acknowledged, so sensors keep what they have and try again."""
    troubles = site_of(request).troubles
    text = f"The station's storage failed: {error}. Sensors keep their events until it works again."
    if troubles.get("storage") != text:
        log.error(text)
    troubles["storage"] = text
    is_full = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
    return refusal(request, 507 if is_full else 503, f"the station's storage failed: {error}")
