import re
from contextlib import contextmanager

import pytest
from fastapi.testclient import TestClient

from host_twin.station import access
from host_twin.station.web import label_api, login, media, pages, server
from host_twin.station.web.app import create_app
from host_twin.station.web.guard import COOKIE, is_loopback
from tests.station.support import column, report, station

PASSWORD = "correct horse"
ROUTES = [
    (method, re.sub(r"\{\w+\}", "1", route.path))
    for module in (pages, label_api, media, login)
    for route in module.router.routes
    for method in route.methods
    if route.path != "/login"
]


@contextmanager
def public(store):
    with TestClient(create_app(store, public=True), "http://station.lan", follow_redirects=False) as client:
        yield client


def test_a_token_is_printed_alone_stored_hashed_and_can_be_revoked(store, browser):
    def status(token):
        headers = {"Authorization": f"Bearer {token.strip()}"}
        return browser.post("/api/v1/reports", json=report(), headers=headers).status_code

    token = station(store, "add-sensor", "Roof").stdout
    assert re.fullmatch(r"[0-9a-f]{48}\n", token)
    assert not any(token.strip().encode() in file.read_bytes() for file in store.folder.iterdir())
    assert (status(token), status("wrong"), status("")) == (200, 401, 401)
    assert station(store, "add-sensor", "roof").exit_code == 1
    renewed = station(store, "new-token", "Roof").stdout
    assert (status(token), status(renewed)) == (401, 200)
    station(store, "revoke", "Roof")
    assert status(renewed) == 401
    assert "no token" in station(store, "sensors").stdout


def test_beyond_loopback_every_route_needs_a_login_that_a_token_does_not_give(store, token):
    with public(store) as client:
        for method, path in ROUTES:
            assert (
                client.request(method, path, headers={"Authorization": f"Bearer {token}"}).status_code == 401
            )
        assert (
            client.get("/events?hour=3", headers={"Accept": "text/html"}).headers["Location"]
            == "/login?next=/events%3Fhour%3D3"
        )
        assert client.get("/healthz").status_code == client.get("/static/base.css").status_code == 200
        assert client.get("/static/%2e%2e/templates/base.html").status_code == 404
        assert client.post("/login", data={"password": ""}).status_code == 401


def test_a_session_lasts_until_logout_or_a_new_password(store):
    station(store, "password", input=f"{PASSWORD}\r\n")
    with public(store) as client:
        assert client.post("/login", data={"password": "wrong"}).status_code == 401
        for end in (lambda: client.post("/logout"), lambda: station(store, "password", "--remove")):
            reply = client.post("/login", data={"password": PASSWORD, "next": "//elsewhere.example"})
            assert (reply.headers["Location"], "HttpOnly" in reply.headers["Set-Cookie"]) == ("/", True)
            kept = {"Cookie": f"{COOKIE}={client.cookies[COOKIE]}"}
            assert client.get("/events", headers=kept).status_code == 200
            assert client.post("/api/v1/reports", json=report(), headers=kept).status_code == 401
            end()
            assert client.get("/events", headers=kept).status_code == 401


@pytest.mark.parametrize("is_public", [False, True])
def test_the_first_start_beyond_loopback_makes_a_password_and_shows_it_once(store, monkeypatch, is_public):
    monkeypatch.setattr(server, "is_public", lambda _: is_public)
    monkeypatch.setattr(server, "serve", lambda *_: None)
    said = "".join(station(store, "serve", "--port", 0).stderr for _ in range(2))
    assert "http://127.0.0.1:" in said
    shown = re.findall(r"password is (\S+)", said)
    assert [access.is_password(store.db, password) for password in shown] == [True] * is_public


def test_a_password_also_guards_loopback(store, browser):
    assert station(store, "password", input="short\n").exit_code == 2
    station(store, "password", input=PASSWORD)
    assert browser.get("/").status_code == 401


def test_guessing_is_slowed_down(store, monkeypatch):
    monkeypatch.setattr(access, "is_password", lambda *_: False)
    with public(store) as client:
        assert [client.post("/login").status_code for _ in range(11)] == [401] * 10 + [429]


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_site_cannot_drive_it(store, browser, headers):
    assert browser.post("/sensors", data={"name": "Theirs"}, headers=headers).status_code == 403
    browser.post("/sensors", data={"name": "Ours"}, headers={"Origin": "http://localhost"})
    assert column(store, "SELECT name FROM sensors") == ["Ours"]


@pytest.mark.parametrize(
    "headers", [{"Host": "rebound.example"}, {"Host": "["}, {"X-Forwarded-For": "192.0.2.1"}]
)
def test_without_a_password_it_answers_only_as_localhost(browser, headers):
    assert browser.get("/", headers=headers).status_code == 403
    assert browser.get("/", headers={"Host": "[::1]:8765"}).status_code == 200


def test_which_addresses_need_no_login():
    hosts = ["127.0.0.1", "::1", "0.0.0.0", "::", "192.0.2.1", "localhost.example"]
    assert [host for host in hosts if is_loopback(host)] == hosts[:2]


def test_pages_cannot_be_framed_or_embedded_and_forms_are_small(browser):
    headers = browser.get("/").headers
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    assert headers["Cross-Origin-Resource-Policy"] == "same-origin"
    assert browser.post("/api/labels/next", json={"target": "x" * 5000}).status_code == 413
