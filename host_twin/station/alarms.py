"""Warnings that head every page until somebody dismisses them."""

from host_twin.station.store import Db, Row, insert, now_ms


def raise_alarm(db: Db, key: str, text: str, link: str) -> None:
    """Raising a `key` again counts up its alarm. `link` is the path of the page that explains it."""
    insert(
        db,
        "alarms",
        {"key": key, "text": text, "link": link, "raised_ms": now_ms()},
        "UPDATE SET times = times + 1, "
        "(text, link, raised_ms) = (excluded.text, excluded.link, excluded.raised_ms)",
    )


def dismiss(db: Db, key: str) -> None:
    db.execute("DELETE FROM alarms WHERE key = ?", (key,))


def raised(db: Db) -> list[Row]:
    """The latest first."""
    return db.execute("SELECT * FROM alarms ORDER BY raised_ms DESC, id DESC").fetchall()
