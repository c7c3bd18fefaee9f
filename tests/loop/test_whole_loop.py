"""Through real processes and real training."""

import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import pytest
from click.testing import CliRunner

from host_twin.binding import Config, Model, default_model
from host_twin.cli import main
from host_twin.loop import sky
from host_twin.station import clips, models, rounds, sensors
from host_twin.station.store import Store, now_ms

pytestmark = pytest.mark.heavy


@contextmanager
def running(*words):
    with subprocess.Popen(
        [sys.executable, "-m", "host_twin", *map(str, words)], stderr=subprocess.PIPE
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def test_a_simulated_sensor_records_takes_a_promotion_and_gives_it_back(
    tmp_path, store, loop, sound, model, label_days, monkeypatch
):
    with store.write() as db:
        monkeypatch.setenv("SIREN_TWIN_TOKEN", sensors.add(db, "roof"))
    (wav := tmp_path / "street.wav").write_bytes(clips.as_wav(sound(False, 20)))
    (schedule := tmp_path / "schedule.csv").write_text(f"start,duration_s\n{time.time()},600\n")

    def status(name):
        return sensors.health(store.db, now_ms())[0]["status"].get(name)

    with ExitStack() as stack:
        station = stack.enter_context(running("station", "serve", "--port", 0, "--data", store.folder))
        url = station.stderr.readline().decode().split()[4].rstrip(",")
        options = ["--loop", "--set", "allow_recording=yes", "--set", "heartbeat_s=3", "--station", url]
        stack.enter_context(running("simulate", wav, "--state", tmp_path / "sensor", *options))
        wait_until(lambda: status("allow_recording"))
        options = ["--events", schedule, "--class", "aircraft", "--positive-s", 2, "--data", store.folder]
        with running("loop", "collect", "--sensor", "roof", *options):
            query = "SELECT samples FROM clips WHERE target = 'aircraft' AND origin = 'truth positive'"
            wait_until(lambda: store.db.execute(query).fetchall())
            assert store.db.execute(query).fetchall()[0][0] == 32000
            assert status("heartbeat_s") == 2
        wait_until(lambda: status("heartbeat_s") == 3)

        label_days(range(8))
        (file := tmp_path / "aircraft.sdm").write_bytes(model().data)
        assert "promoted" in loop("run", "--candidate", file).stdout
        wait_until(lambda: status("model") == models.checksum_of(model()))
        loop("rollback")
        wait_until(lambda: status("model") == models.checksum_of(default_model()))


def test_a_round_trains_a_model_with_the_smoothing_asked_for(tmp_path, store, loop, label_days):
    label_days(range(10))
    result = loop("run", "--class", "aircraft", "--steps", 60, "--smoothing", 3)
    assert "promoted" in result.stdout, result.output
    assert loop("status", "--model-out", tmp_path / "out.sdm").exit_code == 0
    assert Config(model=Model.load(tmp_path / "out.sdm")).c.smoothing_steps == 3
    assert not list(store.folder.glob("training-*"))


def test_rounds_under_a_simulated_sky(tmp_path, sound, monkeypatch):
    monkeypatch.setattr(sky, "DAY_S", 700)
    rows = ["path,source,is_aircraft,street"]
    for number in range(36):
        (tmp_path / f"{number}.wav").write_bytes(clips.as_wav(sound(number % 2)))
        rows.append(f"{number}.wav,source {number},{number % 2},{int(number % 4 == 0)}")
    (manifest := tmp_path / "manifest.csv").write_text("\n".join(rows))
    options = [
        "--target",
        "is_aircraft",
        "--rounds",
        "2",
        "--seed",
        "1",
        "--steps",
        "80",
        "--keep",
        str(tmp_path),
    ]
    result = CliRunner().invoke(main, ["loop", "sky", str(manifest), *options])
    assert "at random" in result.stdout, result.output
    with Store(tmp_path / "seed-1") as store:
        first, second = rounds.history(store.db, "aircraft")
        assert (first["verdict"], second["verdict"]) == ("promoted", "refused")  # no room to improve
        assert rounds.intakes(store.db, "aircraft")[second["id"]].drop_rate > 0.85
