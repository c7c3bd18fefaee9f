"""The sensor's parsers under AddressSanitizer and UBSan. fuzz.c says how an input is read."""

import shutil
import subprocess
from base64 import b64encode
from pathlib import Path

import pytest

from host_twin.binding.sensor_port import MAX_LINE_BYTES
from tests.sensor.test_orders import checksum, model

HERE = Path(__file__).parent
SHARED = HERE.parents[1] / "shared_c"
RUNS = 10_000

CONNECTED = '>set {"station":"http://a.test","token":"t","mqtt":"mqtt://b.test","allow_recording":true}'
AUDIO = ["a\x01\x70\xf0\x33\x90"] * 12


def seeds():
    data = model("one").chip_bytes
    upload = [
        f">model data {at} {b64encode(data[at : at + 2048]).decode()}" for at in range(0, len(data), 2048)
    ]
    return [
        ['>set {"timezone":"CET-1CEST,M3.5.0,M10.5.0/3","heartbeat_s":5,"clips":"all"}', ">settings"],
        [">set threshold 0.01", ">set siren_min_active_s 0", *AUDIO, ">verify begin", ">clip 0"],
        [
            ">help",
            ">set name K\\u00fcche",
            '>set name "\\ud83d\\ude92\\n"',
            ">set threshold 1.5e-1",
            ">unset name",
        ],
        [">monitor on", ">record 1", *AUDIO, "l\x40\x01", ">time 1798977600000", ">test", ">restart"],
        [">verify begin", ">verify data AAECAwQF", ">verify end", ">" + "x" * MAX_LINE_BYTES],
        [">test", ">pull", '>ack 3 {"settings":{"revision":1,"values":{"events":"all"}}}', ">clip done 1"],
        [f">model begin {len(data)}", *upload, ">model end", *AUDIO, ">model previous", "r"],
        [CONNECTED, '<{"ok":true,"time_ms":1798977600000,"record":{"id":1,"seconds":1}}', *AUDIO * 2, "!d"],
        [
            CONNECTED,
            '<{"ok":true,"settings":{"revision":2,"values":{"release":0.25,"timezone":null}},"x":[1,{}]}',
        ],
        [
            CONNECTED,
            f'<{{"ok":true,"model":{{"checksum":"{checksum(model("one"))}","size":4}}}}',
            "<SDMF",
            "!",
        ],
        [
            'L{"version":1,"station.file":1,"station.offset":3,"model":2,"today":9}',
            "E00000000 {}",
            "r",
            ">pull",
        ],
        ['S{"version":1,"values":{"station":"http://a.test"}}', 'Cab{"id":"a-1"}\x0c\0\0\0', "r", ">clip 0"],
    ]


@pytest.mark.heavy
def test_no_bytes_from_serial_a_station_or_flash_crash_the_sensor_or_spoil_its_json(tmp_path):
    clang = shutil.which("clang-22") or shutil.which("clang")
    assert clang, "this test needs clang, with libFuzzer"
    sources = [path for path in SHARED.glob("*/*.c") if path.name != "self_test.c"]
    includes = [f"-I{SHARED / folder}" for folder in ("detector/include", "sensor/include", "sensor")]
    flags = ["-std=c99", "-O1", "-g", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
    flags += ["-fno-sanitize-coverage=trace-cmp", "-Wall", "-Wextra", "-Werror"]
    subprocess.run(
        [clang, *flags, *includes, *sources, HERE / "rig.c", HERE / "fuzz.c", "-o", tmp_path / "fuzz"],
        check=True,
    )
    corpus = tmp_path / "corpus"
    corpus.mkdir()
    for number, lines in enumerate(seeds()):
        (corpus / str(number)).write_bytes("\n".join(lines).encode("latin-1"))
    run = subprocess.run(
        [tmp_path / "fuzz", corpus, "-seed=1", f"-runs={RUNS}", "-max_len=12000", "-timeout=20"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert run.returncode == 0, run.stderr[-4000:]
    assert f"Done {RUNS} runs" in run.stderr
