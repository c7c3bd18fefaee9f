"""The password for people, and their sessions. Neither is stored in a form that can be used."""

import hashlib
import hmac
import secrets

from host_twin.errors import SettingError
from host_twin.station.sensors import digest
from host_twin.station.store import Db, insert, now_ms, set_setting, setting

PASSWORD_CHARACTERS = range(8, 257)
SESSION_S = 30 * 86_400


def _stretched(password: str, salt: str) -> str:
    """scrypt at one of OWASP's settings, the one that takes 16 MB."""
    return hashlib.scrypt(password.encode(), salt=salt.encode(), n=1 << 14, r=8, p=5).hex()


def has_password(db: Db) -> bool:
    return setting(db, "password") is not None


def set_password(db: Db, password: str | None) -> None:
    """None removes it. Either way, everybody is logged out."""
    if password is not None and len(password) not in PASSWORD_CHARACTERS:
        raise SettingError(f"a password has {PASSWORD_CHARACTERS[0]} to {PASSWORD_CHARACTERS[-1]} characters")
    salt = secrets.token_hex(16)
    set_setting(db, "password", password and f"{salt}:{_stretched(password, salt)}")
    db.execute("DELETE FROM sessions")


def is_password(db: Db, password: str) -> bool:
    salt, _, expected = (setting(db, "password") or "").partition(":")
    return hmac.compare_digest(_stretched(password, salt), expected)


def open_session(db: Db) -> str:
    db.execute("DELETE FROM sessions WHERE expires_ms < ?", (now_ms(),))
    session = secrets.token_hex(24)
    insert(db, "sessions", {"hash": digest(session), "expires_ms": now_ms() + 1000 * SESSION_S})
    return session


def is_session(db: Db, session: str) -> bool:
    found = db.execute(
        "SELECT 1 FROM sessions WHERE hash = ? AND expires_ms > ?", (digest(session), now_ms())
    )
    return found.fetchone() is not None


def close_session(db: Db, session: str) -> None:
    db.execute("DELETE FROM sessions WHERE hash = ?", (digest(session),))
