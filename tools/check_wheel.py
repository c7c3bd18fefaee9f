"""Checks an installed wheel. Run it by its path, so that the checkout's own package is not imported."""

import subprocess
import sys
from pathlib import Path

import host_twin
from host_twin.binding import LANE_WIDTHS, Analyser, Config, Detector  # importing runs the C's self-test
from host_twin.synthesis import Sound, render


def main() -> None:
    assert Path(host_twin.__file__).parent != Path(__file__).resolve().parent.parent / "host_twin"
    config, samples = Config(), render([Sound("wail", 5, 10)], seconds=20, seed=1)
    assert config.model, "the default model is missing"
    assert len({Analyser(config, lanes).stages(samples)[0].tobytes() for lanes in LANE_WIDTHS}) == 1
    detector = Detector(config)
    assert [event.label for event in detector.push(samples) + detector.flush()] == ["siren"]
    subprocess.run(
        [sys.executable, "-P", "-m", "host_twin", "replay", "--help"], check=True, capture_output=True
    )
    print(f"The wheel works, at vector widths {LANE_WIDTHS}.")


if __name__ == "__main__":
    main()
