"""A second opinion on stored clips: it names them, and puts those that it disputes first in the queue."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from host_twin.recordings.tables import column_key
from host_twin.station.clips import Samples, samples_of
from host_twin.station.store import Store

NOTHING = "nothing known"
DISPUTED = 1.0  # added to a priority, which is otherwise at most 1


class Opinion(NamedTuple):
    clip: str
    text: str
    disputed: bool


def give_opinions(
    store: Store, name_sounds: Callable[[Samples], Sequence[str]], classes: Sequence[str]
) -> Iterator[Opinion]:
    """For each clip that has none yet, the newest first. `name_sounds` answers with some of `classes`.

    The work happens outside any transaction, so that a running station never waits for it.
    """
    for clip in store.db.execute(
        "SELECT clips.id, name, target, label FROM clips LEFT JOIN events USING (sensor, key) "
        "WHERE kept AND opinion IS NULL ORDER BY clips.id DESC"
    ).fetchall():
        if (samples := samples_of(store.db, clip["id"])) is None:
            continue
        heard, target = name_sounds(samples), column_key(clip["target"])
        detected = clip["label"] == clip["target"]
        disputed = clip["label"] is not None and target in classes and (target in heard) != detected
        opinion = Opinion(clip["name"], ", ".join(heard).replace("_", " ") or NOTHING, disputed)
        with store.write() as db:
            db.execute(
                "UPDATE clips SET opinion = ?, priority = priority + ? WHERE name = ? AND opinion IS NULL",
                (opinion.text, DISPUTED * disputed, opinion.clip),
            )
        yield opinion
