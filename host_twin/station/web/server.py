"""Runs the application, and beside it retention and any sensors on USB."""

import logging
import socket
import sqlite3
from collections.abc import Mapping
from threading import Event, Thread

import uvicorn

from host_twin.errors import InputError
from host_twin.station import sensors
from host_twin.station.store import Store
from host_twin.station.upkeep import Retention
from host_twin.station.web.app import create_app
from host_twin.station.web.guard import is_loopback
from host_twin.station.web.site import Site

MOST_CONNECTIONS = 4000
RETENTION_EVERY_S = 600
USB_IDLE_S, USB_RETRY_S = 2, 3

log = logging.getLogger(__name__)


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(f"cannot listen on {host} port {port}: {error.strerror}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # inherited; saves 40 ms on every reply
    return listener


def is_public(listener: socket.socket) -> bool:
    return not is_loopback(listener.getsockname()[0])


def serve(store: Store, listener: socket.socket, retention: Retention, usb_ports: Mapping[str, str]) -> None:
    """Until interrupted. `usb_ports` maps a sensor's name to its serial port."""
    app, stop = create_app(store, public=is_public(listener)), Event()
    if retention != Retention():
        Thread(target=_retain, args=(store, retention, stop), daemon=True).start()
    for name, port in usb_ports.items():
        with store.write() as db:
            sensor = sensors.find_or_add(db, name)
        Thread(target=_attend_usb, args=(app.state.site, sensor, port, stop), daemon=True).start()
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        server_header=False,
        http="h11",  # unlike httptools, it limits the size of headers
        loop="asyncio",
        ws="none",
        limit_concurrency=MOST_CONNECTIONS,
        timeout_graceful_shutdown=3,
    )
    try:
        uvicorn.Server(config).run([listener])
    finally:
        stop.set()


def _retain(store: Store, retention: Retention, stop: Event) -> None:
    while not stop.is_set():
        try:
            retention.apply(store)
        except sqlite3.Error as error:
            log.error("Old audio could not be removed: %s", error)
        stop.wait(RETENTION_EVERY_S)


def _attend_usb(site: Site, sensor: int, port: str, stop: Event) -> None:
    """The port may be unplugged and come back."""
    from host_twin.device.link import Link
    from host_twin.station.usb import Collector

    collector = Collector(site.store, sensor)
    while not stop.is_set():
        try:
            with Link(port) as link:
                while not stop.is_set():
                    had_news = collector.collect(link)
                    site.troubles.pop(port, None)
                    stop.wait(0 if had_news else USB_IDLE_S)
        except (OSError, ValueError, KeyError, TypeError, sqlite3.Error) as error:
            if port not in site.troubles:
                log.error("USB sensor: %s", error)
            site.troubles[port] = f"USB sensor: {error}"
            stop.wait(USB_RETRY_S)
