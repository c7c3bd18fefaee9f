"""Runs many settings over a recording, and shares among them whatever work they have in common."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from host_twin.binding import ALIGN_FRAMES, EVIDENCE, FRAME_S, SETTINGS, Config, Decider, Event
from host_twin.binding.detector import scores_of
from host_twin.evaluation.cases import Heard
from host_twin.evaluation.listening import Analysis
from host_twin.replaying.reading import Evidence

_ANALYSIS_SETTINGS = [name for name in SETTINGS if name.startswith("sweep_")]
_REACH_SETTINGS = ("smoothing_s", "onset_lag_s", "offset_lag_s", "siren_max_gap_s")
_NO_SCORES = np.empty(0, np.float32)


class _Stretch(NamedTuple):
    first: int
    evidence: Evidence
    peak: float


class _Group:
    """Configs that give every frame the same score."""

    def __init__(self, configs: list[Config]) -> None:
        self.configs = configs
        settings = [config.c.settings for config in configs]
        self._lowest = min(min(one.threshold, one.release) for one in settings)
        reach_s = max(sum(getattr(one, name) for name in _REACH_SETTINGS) for one in settings)
        self._reach = int(reach_s / FRAME_S) + 2 * ALIGN_FRAMES

    def stretches(self, evidence: Evidence) -> list[_Stretch]:
        """Around the frames that are high for any of them. Only a refractory reaches from one to the next."""
        if self.configs[0].preset == "v3":  # its events follow loudness, and so the floor's whole past
            return [_Stretch(0, evidence, 1.0)]
        scores = scores_of(self.configs[0], evidence)
        (high,) = np.nonzero(scores >= self._lowest)
        found = []
        for run in np.split(high, np.flatnonzero(np.diff(high) > self._reach) + 1) if len(high) else []:
            first, end = max(0, int(run[0]) - self._reach), int(run[-1]) + 2
            found.append(_Stretch(first, evidence[first:end], float(scores[run].max())))
        return found


class Candidates:
    """They share a preset and a model. Their events have true times and scores, but no true levels."""

    def __init__(self, configs: Sequence[Config]) -> None:
        self._configs = configs
        self._analyses = [
            [*map(_Group, _alike(group, ["smoothing_s"]))] for group in _alike(configs, _ANALYSIS_SETTINGS)
        ]

    def listen(self, path: Path, threads: int) -> list[Heard]:
        """What each config heard. Those that heard nothing share one object."""
        heard = {}
        for groups in self._analyses:
            analysis = Analysis(path, groups[0].configs[0], threads)
            evidence = np.frombuffer(b"".join(block.tobytes() for block in analysis), EVIDENCE)
            nothing = Heard(analysis.seconds, [], _NO_SCORES)
            for group in groups:
                stretches = group.stretches(evidence)
                for config in group.configs:
                    events = _events(config, stretches) if stretches else []
                    heard[config] = Heard(analysis.seconds, events, _NO_SCORES) if events else nothing
        return [heard[config] for config in self._configs]


def _alike(configs: Iterable[Config], names: Sequence[str]) -> list[list[Config]]:
    groups = defaultdict(list)
    for config in configs:
        groups[tuple(getattr(config.c.settings, name) for name in names)].append(config)
    return list(groups.values())


def _events(config: Config, stretches: list[_Stretch]) -> list[Event]:
    events, refractory_until = [], 0
    for stretch in stretches:
        if stretch.peak >= config.c.settings.threshold:
            decider = Decider(config)
            gate = decider.c.siren.gate
            decider.c.frames, gate.refractory_until_frame = stretch.first, refractory_until
            events += decider.decide(stretch.evidence) + decider.finish()
            refractory_until = gate.refractory_until_frame
    return [event for event in events if event.label != "other"]
