"""Limits on size and rate. A request that is over one is refused before its body is read."""

import asyncio
import math
import time
from collections.abc import Hashable
from urllib.parse import parse_qsl

from fastapi import HTTPException, Request

MAX_FORM_BYTES = 4096
UPLOAD_S = 120
MOST_KEYS = 100_000


class RateLimit:
    """Allows each key `burst` requests at once, and `per_s` from then on."""

    def __init__(self, per_s: float, burst: int) -> None:
        self._step_s, self._burst_s = 1 / per_s, burst / per_s
        self._paid_until: dict[Hashable, float] = {}

    def take(self, key: Hashable) -> None:
        now = time.monotonic()
        paid_until = max(now, self._paid_until.get(key, now)) + self._step_s
        if (wait_s := math.ceil(paid_until - now - self._burst_s - 1e-6)) > 0:
            raise HTTPException(429, f"too many requests: wait {wait_s} s", {"Retry-After": str(wait_s)})
        self._paid_until.pop(key, None)
        self._paid_until[key] = paid_until
        if len(self._paid_until) > MOST_KEYS:
            del self._paid_until[next(iter(self._paid_until))]


def check_length(request: Request, most_bytes: int) -> None:
    if "transfer-encoding" in request.headers:
        raise HTTPException(411, "a request needs a Content-Length")
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise HTTPException(413, f"the limit is {most_bytes} bytes")


async def read_body(request: Request, most_bytes: int) -> bytes:
    check_length(request, most_bytes)
    try:
        async with asyncio.timeout(UPLOAD_S):
            return await request.body()
    except TimeoutError:
        raise HTTPException(408, f"the body took over {UPLOAD_S} s", {"Connection": "close"}) from None


async def read_form(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await read_body(request, MAX_FORM_BYTES)).decode(errors="replace")))
