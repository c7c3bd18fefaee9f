"""Carries the sensor's requests to a station, on a thread of its own."""

from collections.abc import Callable
from contextlib import closing
from threading import Thread
from urllib.parse import urlsplit

from host_twin.binding.sensor_port import HTTP_CERTIFICATE, HTTP_UNREACHABLE, Request

CONNECT_TIMEOUT_S = 3
REPLY_TIMEOUT_S = 15


def _exchange(request: Request) -> tuple[int, bytes]:
    from http.client import HTTPConnection, HTTPException, HTTPSConnection  # slow to load
    from ssl import SSLCertVerificationError

    headers = {"Authorization": f"Bearer {request.token}", "Content-Type": request.content_type}
    try:
        url = urlsplit(request.url)
        kind = HTTPSConnection if url.scheme == "https" else HTTPConnection
        with closing(kind(url.netloc, timeout=CONNECT_TIMEOUT_S)) as connection:
            connection.connect()
            connection.sock.settimeout(REPLY_TIMEOUT_S)
            connection.request(
                request.method, url.path + (url.query and f"?{url.query}"), request.body, headers
            )
            response = connection.getresponse()
            return response.status, response.read(request.reply_capacity)
    except SSLCertVerificationError:
        return HTTP_CERTIFICATE, b""
    except (OSError, HTTPException, ValueError, OverflowError):
        return HTTP_UNREACHABLE, b""


class HttpLink:
    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._result: tuple[int, bytes] | None = None

    def begin(self, request: Request) -> None:
        self._result = None
        Thread(target=self._run, args=(request,), daemon=True).start()

    def result(self) -> tuple[int, bytes] | None:
        return self._result

    def _run(self, request: Request) -> None:
        self._result = _exchange(request)
        self._wake()
