"""Every command, with its floor. In a line, `@NAME` is one of `inputs.MAKERS`, or a simulated board."""

from typing import NamedTuple

Sizes = dict[str, int]  # the small input and the large one, which is ten times the usual where time allows

RECORDING = {"1 min": 60, "10 h": 36_000}
LIVE = {"1 min": 60, "1 h": 3600}
CLIPS = {"6 clips": 6, "3,600 clips": 3600}
LABELS = {"60 clips": 60, "600 clips": 600}
FEW_CLIPS = {"6 clips": 6, "60 clips": 60}
EVENTS = {"1,000 events": 1000, "100,000 events": 100_000}
NO_SIZE = {"": 1000}

START = "--start 2026-05-17T12:00Z"
MANIFEST = "@clips/manifest.csv"


class Floor(NamedTuple):
    name: str
    line: str


class Case(NamedTuple):
    name: str
    line: str
    floor: Floor
    sizes: Sizes = NO_SIZE
    reason: str = ""  # why it may take over 1.5 times its floor


REPLAY = Floor("`replay`", "replay @16k.wav")
REPLAY_CLIPS = Floor("`replay`", "replay @clips")
IMPORTS = Floor("importing NumPy and click", "floor load numpy click")
LIGHT_IMPORTS = Floor("importing SQLite and click", "floor load sqlite3 click")
COPY_CLIPS = Floor("copying the clips", "floor copy @clips numpy")
COPY_STATION = Floor("copying the file", "floor copy @backup.db")
BACKBONE = Floor("the backbone alone", "floor backbone @ced @clips")

START_UP = "Loading the command line and the detector takes a fixed time"


def _format(name: str, file: str, sizes: Sizes = RECORDING, reason: str = START_UP) -> Case:
    return Case(
        f"`replay`, {name}", f"replay @{file}", Floor("decoding", f"floor decode @{file}"), sizes, reason
    )


def _plain(
    line: str, reason: str = "Loading our own modules takes a fixed time", floor: Floor = IMPORTS
) -> Case:
    """A command whose work has no size."""
    return Case(f"`{' '.join(line.split()[:2])}`", line, floor, reason=reason)


RECORDINGS = [
    Case(
        "`replay`, WAV at 16 kHz",
        REPLAY.line,
        Floor("one read, one `push`", "floor detect @16k.wav"),
        RECORDING,
        START_UP,
    ),
    _format("FLAC at 16 kHz", "16k.flac"),
    _format("MP3 at 44.1 kHz", "44k.mp3"),
    Case(
        "`replay`, M4A at 44.1 kHz",
        "replay @44k.m4a",
        Floor("decoding", "ffmpeg -i @44k.m4a -ar 16000 -f null -"),
        RECORDING,
        "Python must start before ffmpeg does",
    ),
    _format("WAV at 44.1 kHz", "44k.wav"),
    _format("stereo WAV at 48 kHz", "48k-stereo.wav"),
    _format("24-bit WAV at 48 kHz", "48k-24bit.wav", LIVE),
    _format(
        "float WAV at 48 kHz", "48k-float.wav", LIVE, "Its peak, which sets the gain, takes a first reading"
    ),
    Case(
        "`replay --plot`",
        "replay @16k.wav --plot plot.png",
        REPLAY,
        RECORDING,
        "Drawing and compressing the picture take a fixed time",
    ),
    Case("`replay --clips`", "replay @16k.wav --clips cut", REPLAY, RECORDING),
    Case(
        "`replay --trace`",
        "replay @16k.wav --trace trace.csv",
        REPLAY,
        RECORDING,
        "It formats 62.5 rows for each second of audio",
    ),
    Case("`replay --resume`", "replay @clips --resume journal", REPLAY_CLIPS, CLIPS),
    Case(
        "`replay --levels`",
        "replay --levels @trace.csv",
        Floor("`numpy.loadtxt`", "floor parse @trace.csv"),
        RECORDING,
        "It also checks the rows, and runs the floor and the gate",
    ),
    Case("`report`", f"report @16k.wav {START}", REPLAY, RECORDING),
    Case("`evaluate`", f"evaluate {MANIFEST}", REPLAY_CLIPS, CLIPS),
    Case(
        "`tune`",
        f"tune {MANIFEST} --out tuned.toml",
        REPLAY_CLIPS,
        {"60 clips": 60, "3,600 clips": 3600},
        "Each of about 100 candidates decides wherever the score is high",
    ),
    Case(
        "`synth`",
        "synth street.wav --minutes {minutes}",
        Floor("writing white noise", "floor noise {size}"),
        {"1 min": 60, "100 min": 6000},
        "Loading SciPy's FFT takes a fixed time, and NumPy's is several times slower in float32",
    ),
]

SENSOR = [
    Case(
        "`simulate`",
        "simulate @16k.wav --state sensor",
        REPLAY,
        RECORDING,
        "One thread also watches the microphone, cuts each clip, and syncs it to the disk",
    ),
    Case(
        "`listen`",
        "listen --device @48k.wav --state sensor",
        Floor("resampling and `push`, 100 ms at a time", "floor detect_live @48k.wav"),
        LIVE,
        "It runs the whole sensor, and writes clips to its flash",
    ),
    Case(
        "`device verify`",
        "device verify @16k.wav --port @board",
        Floor("`simulate`", "simulate @16k.wav --state sensor"),
        {"1 min": 60, "10 min": 600},
        "Both ends run the detector, and the audio crosses a terminal as base64, 2 KB to a line",
    ),
    Case(
        "`device record`",
        "device record heard.wav --seconds {size} --port @board",
        Floor("waiting for the audio", "floor wait {paced_s}"),
        {"10 s": 10, "100 s": 100},
    ),
    Case("`device monitor`", "device monitor --seconds 1 --port @board", Floor("waiting", "floor wait 1")),
    _plain("device list --port @board"),
    _plain("device status --port @board"),
    _plain("device setup --name Window --port @board"),
    _plain("device push-model @model.sdm --port @board", "Each 2 KB of the model waits for its reply"),
]

STATION = [
    Case(
        "`station import`",
        f"station import @16k.wav {START} --data new",
        REPLAY,
        RECORDING,
        "It commits each event and its clip to the disk",
    ),
    Case(
        "`station export`",
        "station export --format csv --data @history",
        Floor("SQLite's rows as CSV", "floor query @history/station.db events numpy"),
        EVENTS,
        "Each event gets its local time, and its text is made safe for spreadsheets",
    ),
    Case("`station labels`", "station labels labels --data @labelled", COPY_CLIPS, LABELS),
    Case("`station backup`", "station backup backup.db --data @labelled", COPY_STATION, LABELS),
    Case(
        "`station restore`",
        "station restore @backup.db --data new",
        COPY_STATION,
        LABELS,
        "It first checks every page of the backup",
    ),
    Case(
        "`station prune`",
        "station prune --keep-gb 0 --data @imported",
        Floor("one `DELETE`", "floor query @imported/station.db audio"),
        RECORDING,
        "It deletes in small transactions and shrinks the file, so that a running station is not held up",
    ),
    _plain("station sensors --data @history"),
    _plain("station add-sensor Window --data @history", floor=LIGHT_IMPORTS),
    _plain("station new-token Sensor-1 --data @history", floor=LIGHT_IMPORTS),
    _plain("station revoke Sensor-1 --data @history", floor=LIGHT_IMPORTS),
    _plain("station password --data @history", "The password's hash is slow on purpose", LIGHT_IMPORTS),
    _plain("station add-model @model.sdm --data @history"),
    Case(
        "`loop collect`",
        f"loop collect @16k.wav {START} --events @sirens.csv --data new",
        REPLAY,
        RECORDING,
        "It loads the station, and stores a minute of audio for each event",
    ),
    Case(
        "`loop import`",
        f"loop import {MANIFEST} --data new",
        COPY_CLIPS,
        LABELS,
        "It hashes each clip, and the database writes it twice: to its log, then in place",
    ),
    Case("`loop export`", "loop export exported --data @labelled", COPY_CLIPS, LABELS),
    _plain("loop status --data @history"),
    _plain("loop enrol Sensor-1 --data @history"),
    _plain("loop rollback --data @history"),
]

LEARNING = [
    Case(
        "`train`, 40 steps",
        f"train {MANIFEST} --steps 40 --out model.sdm",
        Floor("the networks' steps", "floor train 60"),  # a last phase adds at least 20
        LABELS,
        "It also synthesises sounds, mixes each batch as audio, and calibrates through the C",
    ),
    Case(
        "`loop run`, 20 steps",
        "loop run --steps 20 --data @labelled",
        Floor("`train`", f"train {MANIFEST} --steps 20 --out model.sdm"),
        LABELS,
    ),
    Case(
        "`loop sky`, two rounds of one seed",
        f"loop sky {MANIFEST} --target is_siren --rounds 2 --seed 0 --steps 40",
        Floor("nine networks' steps", "floor train 360 sky"),
        {"60 clips": 60},
        "It also mixes each batch as audio, and makes, scores and stores 20 minutes for each simulated day",
    ),
    Case(
        "`study`, two folds",
        f"study {MANIFEST} --folds 2",
        Floor("its features and models", "floor study @clips"),
        {"12 clips": 12, "60 clips": 60},  # with 8 sources or fewer, each would be a fold
    ),
    Case(
        "`predict`",
        "predict @clips --study @study",
        Floor("its features and CNN", "floor predict @clips"),
        {"6 clips": 6, "600 clips": 600},
    ),
    Case("`tag`", "tag @clips --head @head", BACKBONE, FEW_CLIPS),
    Case(
        "`train-head`",
        f"train-head {MANIFEST} --backbone @ced --out head",
        BACKBONE,
        FEW_CLIPS,
        "It also loads PyTorch's optimisers, and trains six heads: one for each fold, and the one saved",
    ),
]

GROUPS = {
    "recordings": ("Commands on recordings", RECORDINGS),
    "sensor": ("Commands for a sensor", SENSOR),
    "collecting": ("Commands for a station", STATION),
    "learning": ("Commands that learn", LEARNING),
}
