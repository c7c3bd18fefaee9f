import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from host_twin.evaluation.cases import Stretch
from host_twin.evaluation.matching import match_spans, overlap_s


def spans(*pairs):
    return [Stretch(*pair) for pair in pairs]


def test_a_siren_reported_twice_is_matched_to_its_longer_report():
    assert match_spans(spans((0, 20)), spans((0, 2), (5, 20))) == {0: 1}


def test_one_event_cannot_find_two_sirens():
    assert len(match_spans(spans((0, 5), (6, 12)), spans((0, 12)))) == 1


def test_a_point_label_is_found_by_the_event_around_it():
    assert match_spans(spans((7, 7), (30, 30)), spans((5, 10))) == {0: 0}


def test_as_many_pairs_are_made_as_scipy_can_find():
    rng = np.random.default_rng(0)
    for _ in range(200):
        truth, found = (spans(*np.cumsum(rng.uniform(0, (30, 9), (8, 2)), axis=1)) for _ in range(2))
        touching = np.array([[overlap_s(label, event) >= 0 for event in found] for label in truth])
        pairs = match_spans(truth, found)
        assert len(set(pairs.values())) == len(pairs)
        assert len(pairs) == np.count_nonzero(maximum_bipartite_matching(csr_array(touching)) >= 0)
        assert all(touching[pair] for pair in pairs.items())
