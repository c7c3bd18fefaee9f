"""Logging in and out."""

import re

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse

from host_twin.station import access
from host_twin.station.web.guard import COOKIE
from host_twin.station.web.limits import read_form
from host_twin.station.web.rendering import plain_page
from host_twin.station.web.site import site_of

_OWN_PAGE = re.compile(r"/(?:[a-z?][!-~]*)?")

router = APIRouter()


@router.get("/login")
def login_page(next: str = "/") -> Response:
    return plain_page("login.html", next=next, wrong=False)


@router.post("/login")
async def log_in(request: Request) -> Response:
    site = site_of(request)
    site.login_rate.take(request.client.host if request.client else None)
    site.all_logins_rate.take(None)
    form = await read_form(request)
    wanted = form["next"] if _OWN_PAGE.fullmatch(form.get("next", "")) else "/"
    if not await run_in_threadpool(lambda: access.is_password(site.store.db, form.get("password", ""))):
        return plain_page("login.html", 401, next=wanted, wrong=True)
    response = RedirectResponse(wanted, 303)
    session = await site.write(access.open_session)
    response.set_cookie(
        COOKIE, session, access.SESSION_S, httponly=True, secure=request.url.scheme == "https"
    )
    return response


@router.post("/logout")
async def log_out(request: Request) -> Response:
    await site_of(request).write(lambda db: access.close_session(db, request.cookies.get(COOKIE, "")))
    response = RedirectResponse("/login", 303)
    response.delete_cookie(COOKIE)
    return response
