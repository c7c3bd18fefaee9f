"""Cases that sit on a threshold, where the last bit decides."""

import numpy as np
from hypothesis import strategies as st

from host_twin.binding import SETTINGS, VERDICT, Analyser, Config, Decider, default_model
from tests.parity.cases import scene, scenes
from tools.budget.worst import with_wake_logit
from tools.parity.job import Job

# The first frame over a threshold is then enough for an event.
HAIR_TRIGGER = {"loud_min_active_s": 0, "siren_min_active_s": 0}
THRESHOLDS = ["loud_margin_db", "threshold", "release", "sweep_salience_db"]


def compared_with(name, config, samples):
    """Each frame's value of what the detector compares with that setting."""
    evidence = Analyser(config).analyse(samples)
    verdicts = np.empty(len(evidence), VERDICT)
    Decider(config).decide(evidence, verdicts)
    if name == "loud_margin_db":
        return evidence["level_db"] - verdicts["floor_db"]
    return evidence["salience_db"] if name == "sweep_salience_db" else verdicts["score"]


def moved_threshold(name, samples, steps, quantile=1.0):
    """A threshold on a value that this audio reaches, or one float32 step to either side of it."""
    value = np.quantile(compared_with(name, Config(), samples), quantile, method="nearest")
    value = np.nextafter(value, np.float32(steps * np.inf)) if steps else value
    allowed = min(max(float(value), SETTINGS[name].minimum), SETTINGS[name].maximum)
    no_siren = {"threshold": 1} if name == "loud_margin_db" else {}  # one would hide the loud event
    return Job(Config(settings=HAIR_TRIGGER | no_siren | {name: allowed})), samples


def moved_wake_logit(samples, steps):
    highest = int(Analyser(Config()).stages(samples)[1]["scout_logit"].max())
    return Job(Config(model=with_wake_logit(default_model(), min(highest + steps, 32767)))), samples


def straddling(name, kind):
    """Two signals that differ by one unit in one sample, and lie either side of a default threshold."""
    config = Config(settings=HAIR_TRIGGER)
    over = scene(kind).astype(np.int32)
    under = np.zeros_like(over)
    rng = np.random.default_rng(1)
    while np.abs(gap := over - under).sum() > 1:
        # Halve every gap; of those that are down to one unit, close half.
        between = under + np.where(np.abs(gap) > 1, gap // 2, gap * rng.integers(2, size=len(gap)))
        if compared_with(name, config, between.astype(np.int16)).max() >= np.float32(config.settings[name]):
            over = between
        else:
            under = between
    return Job(config), under.astype(np.int16), over.astype(np.int16)


_steps = st.integers(-1, 1)
steered = st.one_of(
    *(
        st.builds(moved_threshold, st.just(name), scenes, _steps, st.sampled_from([1.0, 0.9, 0.5]))
        for name in THRESHOLDS
    ),
    st.builds(moved_wake_logit, scenes, _steps),
)
