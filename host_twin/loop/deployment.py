"""Which model is the incumbent, and the sensors that run it."""

from host_twin.binding import Model, default_model
from host_twin.errors import InputError
from host_twin.station import models, rounds, sensors
from host_twin.station.store import Db, Row, insert


def incumbent(db: Db, target: str) -> Model | None:
    """Before any promotion, sirens have the built-in model, and other classes none."""
    if promoted := rounds.standing(db, target):
        return models.find(db, promoted["candidate"])
    return default_model() if target == default_model().label else None


def enrol(db: Db, sensor: int, target: str) -> None:
    """From now on, this sensor runs what is promoted for `target`."""
    insert(db, "enrolled", {"sensor": sensor, "target": target}, "UPDATE SET target = excluded.target")
    if rounds.standing(db, target) and (model := incumbent(db, target)):
        sensors.set_orders(db, sensor, model=models.add(db, model))


def deploy(db: Db, target: str) -> list[str]:
    """Order the incumbent onto the sensors that are enrolled or listen for its class, and name them."""
    db.execute(
        "INSERT INTO enrolled SELECT id, :target FROM sensors "
        "WHERE json_extract(status, '$.label') = :target ON CONFLICT DO NOTHING",
        {"target": target},
    )
    enrolled = db.execute(
        "SELECT id, name FROM sensors JOIN enrolled ON sensor = id WHERE target = ? ORDER BY name", (target,)
    ).fetchall()
    order = models.add(db, incumbent(db, target) or default_model())
    for sensor in enrolled:
        sensors.set_orders(db, sensor["id"], model=order)
    return [sensor["name"] for sensor in enrolled]


def roll_back(db: Db, target: str) -> tuple[Row, list[str]]:
    """Undo the latest promotion that stands. Gives its round, and the sensors that are told."""
    if not (promoted := rounds.standing(db, target)):
        raise InputError(f"no model for {target} has been promoted, so there is nothing to roll back")
    db.execute("UPDATE rounds SET verdict = 'rolled back' WHERE id = ?", (promoted["id"],))
    return promoted, deploy(db, target)
