"""Stands before every route, so that a new page is protected without asking for it."""

import ipaddress
from urllib.parse import quote, urlsplit

from fastapi import HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from host_twin.station import access
from host_twin.station.web.limits import MAX_FORM_BYTES, check_length
from host_twin.station.web.rendering import refusal
from host_twin.station.web.site import site_of

COOKIE = "siren_twin_session"
SENSOR_PATHS = "/api/v1/"  # these take a token, and never a cookie
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; media-src blob:; style-src-attr 'unsafe-inline'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (
            scope["type"] == "lifespan"
            or scope["path"].startswith(SENSOR_PATHS)
            or scope["path"] == "/healthz"
        ):
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request = Request(scope)
        try:
            answer: ASGIApp = _check(request) or self._app
        except HTTPException as error:
            answer = refusal(request, error.status_code, error.detail, error.headers)
        await answer(scope, receive, send_with_headers)


def _check(request: Request) -> Response | None:
    site, path = site_of(request), request.scope["path"]
    check_length(request, MAX_FORM_BYTES)
    if request.method not in ("GET", "HEAD") and not _is_from_our_own_page(request):
        raise HTTPException(403, "another web site may not drive this station")
    if path.startswith("/static/"):
        return None
    if not site.needs_login:
        if not _is_addressed_to_loopback(request):
            raise HTTPException(
                403, "without a password, this station answers only as localhost: see `station password`"
            )
    elif path != "/login" and not access.is_session(site.store.db, request.cookies.get(COOKIE, "")):
        if request.method != "GET" or "text/html" not in request.headers.get("accept", ""):
            raise HTTPException(401, "log in first")
        wanted = f"{path}?{request.scope['query_string'].decode('latin-1')}".removesuffix("?")
        return RedirectResponse(f"/login?next={quote(wanted)}", 303)
    return None


def _is_from_our_own_page(request: Request) -> bool:
    """Browsers always say where a POST came from, by one header or the other. Scripts send neither."""
    if fetched_from := request.headers.get("sec-fetch-site"):
        return fetched_from in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is None or origin.partition("://")[2] == request.headers.get("host")


def _is_addressed_to_loopback(request: Request) -> bool:
    """Any other name is a web site that has pointed its DNS here, or a proxy that lets the world in."""
    if any(name in request.headers for name in ("forwarded", "x-forwarded-for", "x-real-ip")):
        return False
    try:
        return is_loopback(urlsplit(f"//{request.headers.get('host', '')}").hostname or "")
    except ValueError:
        return False
