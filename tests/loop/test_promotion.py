import pytest

from host_twin.binding import default_model
from host_twin.errors import InputError
from host_twin.loop import deployment, examples, promotion
from host_twin.loop.examples import TEST, TRAINING, on_side
from host_twin.station import labelling, models, rounds, sensors
from host_twin.training.recipe import Recipe

RECIPE = Recipe(label="aircraft")


@pytest.fixture
def roof(store, label_days):
    sensor = label_days(range(10))
    with store.write() as db:
        deployment.enrol(db, sensor, "aircraft")
    return lambda: sensors.orders(store.db, sensor).get("model", {}).get("checksum")


def verdict(store, entry):
    return promotion.run_round(store, "aircraft", entry)[0]["verdict"]


def sides(store, **options):
    with store.write() as db:
        taken = examples.take_labels(db, "aircraft", **options)
    return on_side(taken, TRAINING), on_side(taken, TEST)


def test_the_test_set_is_frozen_and_shares_no_day_with_training(store, label_days):
    label_days(range(10))
    first_training, test = sides(store)
    assert {example.origin for example in test} == {"truth positive", "truth random"}
    label_days(range(14), "another sensor")
    training, later_test = sides(store)
    assert later_test == test
    assert len(training) > len(first_training)
    assert not {example.day for example in training} & {example.day for example in test}

    label_days(range(14, 20))
    more_training, more_test = sides(store, extend_test=True)
    assert set(test) < set(more_test)
    assert set(training) < set(more_training)
    assert not {example.day for example in more_training} & {example.day for example in more_test}


def test_a_test_day_stays_out_of_training_when_its_labels_are_taken_back(store, label_days):
    label_days(range(20))
    day = sides(store)[1][0].day
    with store.write() as db:
        for example in examples.labelled(db, "aircraft"):
            if example.day == day:
                labelling.undo(db, "aircraft", example.name.partition("-")[0])
    label_days(range(20), "another sensor")
    assert day not in {example.day for example in sides(store)[0]}


def test_too_few_days_freeze_nothing(store, label_days, loop):
    label_days(range(6))
    result = loop("run", "--class", "aircraft")
    assert result.exit_code == 1
    assert "positives from 6" in result.stderr
    label_days([6])
    assert [len({example.source for example in side}) for side in sides(store)] == [2, 5]


def test_a_better_candidate_is_promoted_and_a_worse_or_equal_one_is_refused(store, model, roof):
    assert verdict(store, model(100)) == "refused"  # no better than chance
    assert roof() is None
    assert verdict(store, model()) == "promoted"
    assert [verdict(store, other) for other in (model(), model(-8.1), model(-100))] == ["refused"] * 3
    assert roof() == models.checksum_of(model())


def test_a_gain_on_one_source_is_not_clear(store, label_days):
    label_days(range(10))
    test = sides(store)[1]
    right = promotion.detections(None, test) | [example.positive for example in test]
    wrong_on_a_day = right ^ [example.source == test[0].source for example in test]
    comparison = promotion.compare(right, wrong_on_a_day, test)
    assert comparison.accuracy > comparison.incumbent_accuracy
    assert not comparison.is_clearly_better


def test_a_candidate_that_was_trained_on_the_test_set_is_not_judged(store, model, roof):
    with pytest.raises(InputError, match="trained on the test set"):
        verdict(store, model(sources=[sides(store)[1][0].source]))


def test_one_command_rolls_back(store, model, roof, loop):
    with store.write() as db:
        models.add(db, earlier := model(-100))
    assert verdict(store, model(-7)) == "promoted"
    with store.write() as db:  # as if the first promotion had been a weak one
        db.execute("UPDATE rounds SET candidate = ?", (models.checksum_of(earlier),))
    assert verdict(store, model()) == "promoted"
    for previous in (earlier, default_model()):
        assert loop("rollback").exit_code == 0
        assert roof() == models.checksum_of(previous)
    assert loop("rollback").exit_code == 1
    assert loop("status").stdout.count("rolled back") == 2


@pytest.mark.parametrize("step", [(promotion, "train_on"), (deployment, "deploy")])
def test_an_interrupted_round_changes_nothing_and_can_be_run_again(store, model, roof, monkeypatch, step):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(promotion, "train_on", lambda *_: model())
    with monkeypatch.context() as patch:
        patch.setattr(*step, interrupt)
        with pytest.raises(KeyboardInterrupt):
            verdict(store, RECIPE)
    assert (roof(), rounds.history(store.db, "aircraft")) == (None, [])
    row, told = promotion.run_round(store, "aircraft", RECIPE)
    assert (row["verdict"], told) == ("promoted", ["roof"])
    assert rounds.intakes(store.db, "aircraft")[row["id"]].positives == 10
    assert promotion.run_round(store, "aircraft", RECIPE) is None  # nothing new


def test_two_rounds_cannot_run_at_once(store, model, roof, monkeypatch):
    monkeypatch.setattr(promotion, "train_on", lambda *_: verdict(store, model()))
    with pytest.raises(InputError, match="another round"):
        verdict(store, RECIPE)
