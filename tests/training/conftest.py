import csv

import numpy as np
import pytest
import soundfile

from host_twin import synthesis


@pytest.fixture(scope="session")
def beeper_manifest(tmp_path_factory):
    """Beepers against other sounds: a target that only the clips can teach."""
    folder = tmp_path_factory.mktemp("beepers")
    rng = np.random.default_rng(3)
    with (folder / "manifest.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["path", "source", "is_beeper", "teacher"])
        for index in range(48):
            kind = ["reversing_beeper", "speech", "motorbike"][index % 3]
            audio = synthesis.mix(synthesis.lookalike(kind, 4, rng), synthesis.noise("rain", 4, rng), 15)
            soundfile.write(folder / f"{index}.wav", audio / np.abs(audio).max() / 2, 16000)
            table.writerow([f"{index}.wav", f"s{index}", int(index % 3 == 0), 0.2])
    return folder / "manifest.csv"
