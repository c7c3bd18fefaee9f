from host_twin.evaluation.manifest import Clip, Target
from host_twin.loop import simulation, sky
from host_twin.loop.collecting import plan
from host_twin.station.clips import as_wav


def test_a_day_without_street_clips_is_louder_while_its_aircraft_is_near(tmp_path, sound):
    (path := tmp_path / "plane.wav").write_bytes(as_wav(sound(True)))
    day = sky.Day(0, "plane", [Clip(path, "plane", {}, True)], seed=0)
    takes = {take.positive: take for take in plan(day.truth(), sky.RULES, day.start, day.start + sky.DAY_S)}
    assert day.heard(takes[True]).std() > day.heard(takes[False]).std() > 0


def test_synthetic_aircraft_fly_only_among_real_ones():
    assert simulation.quick(Target.parse("label=airplane,helicopter")).synthetic == "aircraft"
    assert simulation.quick(Target.parse("label=goose")).synthetic_share == 0
