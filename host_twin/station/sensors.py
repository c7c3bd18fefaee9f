"""Who may report, and how they are doing."""

import hashlib
import json
import secrets
from typing import TYPE_CHECKING, Any

from host_twin.errors import InputError, SettingError
from host_twin.station.store import Db, Row, insert

if TYPE_CHECKING:
    from host_twin.station.messages import Status

MAX_NAME_CHARACTERS = 64
MISSED_HEARTBEATS = 3
GRACE_S = 30  # a board waits this long, on average, between tries
HEARING = ("starting", "ok", "clipping")

# Those that need attention come first.
STATES = ("deaf", "faulty", "offline", "listening", "waiting", "no token")
_STATE = """CASE WHEN due_ms IS NULL THEN iif(token_hash IS NULL, 5, 4) WHEN due_ms < :now THEN 2
                 WHEN deaf THEN 0 WHEN fault IS NOT NULL THEN 1 ELSE 3 END"""


def digest(secret: str) -> bytes:
    """Tokens are long and random, so one fast hash hides them."""
    return hashlib.sha256(secret.encode()).digest()


def find(db: Db, name: str) -> int:
    row = db.execute("SELECT id FROM sensors WHERE name = ?", (_checked(name),)).fetchone()
    if row is None:
        raise InputError(f"no sensor is named {name!r}; `station sensors` lists them")
    return int(row["id"])


def find_or_add(db: Db, name: str) -> int:
    """A new one gets no token: this is for sources that do not come over HTTP."""
    insert(db, "sensors", {"name": _checked(name)})
    return find(db, name)


def add(db: Db, name: str) -> str:
    """Register a sensor and give its token, which cannot be read again."""
    sensor = insert(db, "sensors", {"name": _checked(name)})
    if sensor is None:
        raise InputError(f"a sensor named {name!r} exists; `station new-token` replaces its token")
    return new_token(db, sensor)


def _checked(name: str) -> str:
    name = " ".join(name.split())
    if not name.isprintable() or not 1 <= len(name) <= MAX_NAME_CHARACTERS:
        raise SettingError(f"a sensor's name is 1 to {MAX_NAME_CHARACTERS} printable characters")
    return name


def new_token(db: Db, sensor: int) -> str:
    token = secrets.token_hex(24)
    db.execute("UPDATE sensors SET token_hash = ? WHERE id = ?", (digest(token), sensor))
    return token


def revoke(db: Db, sensor: int) -> None:
    """Its events and clips stay."""
    db.execute("UPDATE sensors SET token_hash = NULL, due_ms = NULL WHERE id = ?", (sensor,))


def with_token(db: Db, token: str) -> int | None:
    row = db.execute("SELECT id FROM sensors WHERE token_hash = ?", (digest(token),)).fetchone()
    return int(row["id"]) if row else None


def orders(db: Db, sensor: int) -> dict[str, Any]:
    return dict(json.loads(db.execute("SELECT orders FROM sensors WHERE id = ?", (sensor,)).fetchone()[0]))


def set_orders(db: Db, sensor: int, **changes: object) -> None:
    """Set the protocol's `settings`, `model` or `record` in each reply to a sensor. None withdraws one."""
    merged = {name: order for name, order in (orders(db, sensor) | changes).items() if order is not None}
    db.execute("UPDATE sensors SET orders = ? WHERE id = ?", (json.dumps(merged), sensor))


def note_report(db: Db, sensor: int, status: "Status", skipped: int, arrival_ms: int) -> None:
    due_ms = arrival_ms + 1000 * (MISSED_HEARTBEATS * status.heartbeat_s + GRACE_S)
    deaf = status.microphone not in HEARING
    db.execute(
        "UPDATE sensors SET seen_ms = ?, due_ms = ?, deaf = ?, fault = ?, skipped = skipped + ?, status = ? "
        "WHERE id = ?",
        (arrival_ms, due_ms, deaf, _fault(status), skipped, status.model_dump_json(), sensor),
    )


def _fault(status: "Status") -> str | None:
    faults = {
        f"Microphone: {status.microphone}.": status.microphone not in ("starting", "ok"),
        "Its arithmetic failed the self-test.": not status.self_test,
        f"Storage: {status.storage}.": status.storage != "ok",
        f"It refused the setting {status.settings_refused}.": status.settings_refused,
    }
    return " ".join(text for text, present in faults.items() if present) or None


def census(db: Db, now_ms: int) -> dict[str, int]:
    """How many sensors are in each of `STATES`."""
    found = dict(db.execute(f"SELECT {_STATE}, count(*) FROM sensors GROUP BY 1", {"now": now_ms}).fetchall())
    return {state: found.get(number, 0) for number, state in enumerate(STATES)}


def health(
    db: Db, now_ms: int, *, sensor: int = 0, named: str = "", limit: int = -1, offset: int = 0
) -> list[dict[str, Any]]:
    """Each sensor's row with its `state` and decoded `status`, the worst first."""
    rows: list[Row] = db.execute(
        f"SELECT id, name, seen_ms, fault, skipped, status, token_hash IS NOT NULL AS has_token, "
        f"{_STATE} AS state FROM sensors "
        "WHERE :sensor IN (0, id) AND instr(lower(name), lower(:named)) "
        "ORDER BY state, name LIMIT :limit OFFSET :offset",
        {"now": now_ms, "sensor": sensor, "named": named, "limit": limit, "offset": offset},
    ).fetchall()
    return [dict(row) | {"state": STATES[row["state"]], "status": json.loads(row["status"])} for row in rows]
