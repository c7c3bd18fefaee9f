import pickle
import struct
import zlib

import pytest

from host_twin.binding import Config, Model, default_model
from host_twin.errors import InputError

GOOD = default_model().data
CHIP_SIZE = len(default_model().chip_bytes)


def flipped(at):
    return GOOD[:at] + bytes([GOOD[at] ^ 1]) + GOOD[at + 1 :]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not a model file"),
        (b"RIFF" + bytes(100), "not a model file"),
        (GOOD[:4] + struct.pack("<I", 2) + GOOD[8:], "format that this version does not know"),
        (GOOD[:20], "damaged"),
        (GOOD[: CHIP_SIZE - 1], "damaged"),
        (flipped(CHIP_SIZE // 2), "damaged"),
        (GOOD[:8] + struct.pack("<I", 200_000) + GOOD[12:] + bytes(200_000), "too big"),
        (GOOD[:-1], "record of its training is damaged"),
        (GOOD + b"\n", "record of its training is damaged"),
        (flipped(len(GOOD) - 1), "record of its training is damaged"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(data, cause):
    with pytest.raises(InputError, match=f"^mine.sdm: .*{cause}"):
        Model(data, "mine.sdm")


def test_the_checksum_is_zlibs():
    assert default_model().checksum == zlib.crc32(GOOD[16:CHIP_SIZE])


def test_the_chips_part_alone_is_the_same_model_without_its_sources():
    cut = Model(default_model().chip_bytes)
    assert (cut.checksum, cut.sources) == (default_model().checksum, frozenset())
    assert default_model().sources


def test_a_config_survives_pickling():
    config = Config(settings={"refractory_s": 12.3})
    copy = pickle.loads(pickle.dumps(config))
    assert (copy.settings, copy.model.data) == (config.settings, GOOD)
