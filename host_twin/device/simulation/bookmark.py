"""How far a state folder has got in each recording."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from host_twin.device.simulation.folder import Folder
from host_twin.errors import InputError

VERSION = 1
PROBE_BYTES = 256
PROBE_EVERY_BYTES = 1 << 15  # a second of the detector's input


@dataclass(frozen=True)
class Bookmark:
    stream: int
    start_ms: int
    settled_samples: int = 0
    finished: bool = False
    problem: str | None = None
    version: int = VERSION

    def save(self, folder: Folder, name: str) -> None:
        folder.commit(name, json.dumps(asdict(self)).encode())


def _fingerprint(path: Path) -> str:
    """Of the file's length and of probes so close together that no siren fits between them."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb", buffering=0) as file:
        for offset in range(0, size, PROBE_EVERY_BYTES):
            file.seek(offset)
            digest.update(file.read(PROBE_BYTES))
    return digest.hexdigest()[:24]


def find_bookmark(folder: Folder, path: Path, start_ms: int | None) -> tuple[str, Bookmark | None]:
    """The name of a recording's bookmark, and what it holds. A moved or copied file is known again."""
    suffix = "" if start_ms is None else f"-{start_ms}"
    name = f"heard-{_fingerprint(path)}{suffix}"
    if not folder.load(name) and any(folder.path.glob(f"played-*{suffix}.blob")):  # the first release's names
        with path.open("rb") as file:
            older = f"played-{hashlib.file_digest(file, 'sha256').hexdigest()[:24]}{suffix}"
        name = older if folder.load(older) else name
    return name, _load(folder, name)


def _load(folder: Folder, name: str) -> Bookmark | None:
    if not (data := folder.load(name)):
        return None
    try:
        fields = json.loads(data)
        if fields["version"] <= VERSION:
            return Bookmark(**fields)
    except (ValueError, TypeError, KeyError):
        raise InputError(f"{folder.path}: {name} is damaged; delete it to play the file afresh") from None
    raise InputError(f"{folder.path}: a later version of siren-twin wrote this folder")
