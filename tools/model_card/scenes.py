"""A model's figures on synthetic scenes, from seeds that training never uses."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from host_twin import synthesis
from host_twin.binding import Config, Detector, Event
from host_twin.training.bank import Samples

START_S, SECONDS, SNR_DB = 8.0, 14.0, 10.0
SCENES = 20
FIRST_SEED = 800_000


def events_in(samples: Samples, config: Config) -> list[Event]:
    detector = Detector(config)
    return detector.push(samples) + detector.flush()


def _scenes(kind: str, config: Config) -> Iterator[list[Event]]:
    first = FIRST_SEED + SCENES * (synthesis.SIRENS + synthesis.LOOKALIKES).index(kind)
    for seed in range(first, first + SCENES):
        yield events_in(synthesis.render([synthesis.Sound(kind, START_S, SECONDS, SNR_DB)], 30, seed), config)


def _passes(events: list[Event]) -> list[bool]:
    if not events:
        return [False] * 4
    return [
        len(events) == 1,
        events[0].confirmed_s - START_S <= 3,
        abs(events[0].start_s - START_S) <= 1.5,
        abs(events[-1].end_s - START_S - SECONDS) <= 1.5,
    ]


def kinds(config: Config) -> Iterator[str]:
    passes = {kind: [_passes(events) for events in _scenes(kind, config)] for kind in synthesis.SIRENS}
    passes["all"] = [scene for scenes in passes.values() for scene in scenes]
    yield "| Siren | One event | Confirmed in 3 s | Start within 1.5 s | End within 1.5 s |"
    for kind, scenes in passes.items():
        yield f"| {kind} | " + " | ".join(f"{share:.0%}" for share in np.mean(scenes, axis=0)) + " |"
    fired = Counter(kind for kind in synthesis.LOOKALIKES for events in _scenes(kind, config) if events)
    yield f"Look-alikes that fired, of {SCENES} scenes each: {dict(fired.most_common())}"


def quiet_day(config: Config, hours: float) -> Iterator[str]:
    labels, blocks = synthesis.street(hours * 60, FIRST_SEED, sirens=False)
    detector = Detector(config)
    events = [event for block in blocks for event in detector.push(block)] + detector.flush()
    yield f"{len(events)} false alarms in {hours:g} h of street"
    for event in events:
        heard = [each.kind for each in labels if each.start_s < event.end_s and each.end_s > event.start_s]
        yield f"  score {event.score:.2f}: {', '.join(heard)}"
