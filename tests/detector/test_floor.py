import numpy as np
from host_twin.binding._core import lib
from hypothesis import example, given
from hypothesis import strategies as st

from host_twin.binding import EVIDENCE, FRAME_S, VERDICT, Config, Decider
from tests.parity.cases import examples, seeds


@examples(40)
@given(st.integers(63, 300), st.integers(0, 1000), st.sampled_from([0.2, 5, 100]), seeds)
@example(window=3750, permille=200, spread_db=5, seed=1)  # the defaults
@example(window=9000, permille=500, spread_db=5, seed=1)  # only every third frame is kept
def test_the_floor_is_the_percentile_of_a_sorted_window(window, permille, spread_db, seed):
    eighths = np.rint(8 * np.random.default_rng(seed).normal(-60, spread_db, window + 500))
    evidence, verdicts = np.zeros(len(eighths), EVIDENCE), np.empty(len(eighths), VERDICT)
    evidence["level_db"] = (eighths + np.resize([-0.4, 0, 0.4], len(eighths))) / 8
    settings = {"floor_window_s": window * FRAME_S, "floor_percentile": permille / 10}
    Decider(Config(model=None, settings=settings)).decide(evidence, verdicts)

    stride = -(-window // lib.SD_FLOOR_ENTRIES)
    kept = (eighths / 8).clip(-130, 0)[::stride]
    windows = (np.sort(kept[: i + 1][-(window // stride) :]) for i in range(len(kept)))
    expected = [levels[(len(levels) - 1) * permille // 1000] for levels in windows]
    assert verdicts["floor_db"].tolist() == np.repeat(expected, stride)[: len(eighths)].tolist()
