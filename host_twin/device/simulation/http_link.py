"""Carries the sensor's requests to a station, on a thread of its own."""

import ssl
from collections.abc import Callable
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from threading import Thread
from urllib.parse import urlsplit

from host_twin.binding.sensor import HTTP_CERTIFICATE, HTTP_UNREACHABLE, Request

CONNECT_TIMEOUT_S = 3
REPLY_TIMEOUT_S = 15


def _exchange(request: Request) -> tuple[int, bytes]:
    url = urlsplit(request.url)
    kind = HTTPSConnection if url.scheme == "https" else HTTPConnection
    connection = kind(url.netloc, timeout=CONNECT_TIMEOUT_S)
    headers = {"Authorization": f"Bearer {request.token}", "Content-Type": request.content_type}
    try:
        connection.connect()
        connection.sock.settimeout(REPLY_TIMEOUT_S)
        connection.request(request.method, url.path + (url.query and f"?{url.query}"), request.body, headers)
        response = connection.getresponse()
        return response.status, response.read(request.reply_capacity)
    finally:
        connection.close()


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
        try:
            self._result = _exchange(request)
        except ssl.SSLCertVerificationError:
            self._result = HTTP_CERTIFICATE, b""
        except (OSError, HTTPException, ValueError, OverflowError):
            self._result = HTTP_UNREACHABLE, b""
        self._wake()
