"""The models that sensors run, by checksum."""

from functools import lru_cache

from host_twin.binding import Model, default_model
from host_twin.station.store import Db, insert


def checksum_of(model: Model) -> str:
    return f"{model.checksum:08x}"


def add(db: Db, model: Model) -> dict[str, object]:
    """Keep a model, and give the order that makes a sensor fetch it: `set_orders(db, sensor, model=...)`."""
    insert(db, "models", {"checksum": checksum_of(model), "label": model.label, "file": model.data})
    return {"checksum": checksum_of(model), "size": len(model.chip_bytes)}


def find(db: Db, checksum: str) -> Model | None:
    """A model that was added, or the one that ships in the package."""
    if row := db.execute("SELECT file FROM models WHERE checksum = ?", (checksum,)).fetchone():
        return _loaded(row["file"])
    return default_model() if checksum == checksum_of(default_model()) else None


@lru_cache(maxsize=8)
def _loaded(file: bytes) -> Model:
    return Model(file)
