"""What sensors send, as docs/protocol.md defines it, with bounds on every value."""

import json
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)
from pydantic_core import PydanticUseDefault

from host_twin.binding import RATE_HZ, Event
from host_twin.binding.sensor_port import PROTOCOL_VERSION
from host_twin.errors import InputError

MAX_REPORT_BYTES = 64_000
MAX_CLIP_BYTES = 1_924_000
MAX_SPAN_S = 7 * 86_400
PLAUSIBLE_MS = range(631_152_000_000, 7_258_118_400_000)  # 1990 to 2200: anything else is an unset clock

Name = Annotated[str, Field(min_length=1, max_length=64)]
Text = Annotated[str, Field(max_length=128)]
Checksum = Annotated[str, Field(pattern="^[0-9a-f]{8}$")]
Count = Annotated[int, Field(ge=0, lt=1 << 53)]
Seconds = Annotated[float, Field(ge=0, le=5e8)]
Time = Annotated[int, AfterValidator(lambda time_ms: time_ms if time_ms in PLAUSIBLE_MS else None)]
_as_float32 = AfterValidator(lambda value: float(np.float32(value)))
Score = Annotated[float, Field(ge=0, le=1), _as_float32]
Decibels = Annotated[float, Field(ge=-1000, le=1000), _as_float32]


class Message(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, frozen=True)


class Record(Message):
    id: Name
    stream: Name
    time_ms: Time | None = None
    start_s: Seconds


class Span(Record):
    end_s: Seconds

    @model_validator(mode="after")
    def _has_a_length(self) -> Self:
        if not 0 <= self.end_s - self.start_s <= MAX_SPAN_S:
            raise ValueError(f"it must last from 0 to {MAX_SPAN_S} s")
        return self


class EventRecord(Span):
    ended: bool
    confirmed_s: Seconds
    label: Name
    score: Score
    sweep_score: Score
    active_s: Seconds
    peak_margin_db: Decibels
    laeq_db: Decibels
    lamax_db: Decibels
    clipped: bool
    repeat: bool
    model: Checksum | None = None

    def event(self) -> Event:
        return Event(**self.model_dump(exclude={"id", "stream", "time_ms", "ended", "model"}))


RECORDS: dict[str, type[Record]] = {"event": EventRecord, "heard": Span, "test": Record}


class Status(Message):
    """A field that is missing or unusable takes its default, so that no status holds up the records."""

    device: Text | None = None
    board: Text | None = None
    firmware: Text | None = None
    reset_reason: Text | None = None
    stream: Name | None = None
    position_s: Seconds | None = None
    time_ms: Time | None = None
    uptime_s: Count | None = None
    heartbeat_s: Annotated[int, Field(ge=1, le=3600)] = 60
    free_memory_bytes: Count = 0
    rssi_dbm: Annotated[int, Field(ge=-200, le=0)] = 0
    self_test: bool = True
    microphone: Name = "ok"
    floor_db: Decibels | None = None
    model: Checksum | None = None
    label: Name = "siren"
    model_source: Text | None = None
    model_refused: Checksum | None = None
    settings_revision: Count = 0
    settings_refused: Text | None = None
    allow_recording: bool = False
    recording: Count = 0
    storage: Name = "ok"
    spool_bytes: Count = 0
    spool_capacity_bytes: Count = 0
    lost: Annotated[dict[Name, Count], Field(max_length=16)] = {}

    @field_validator("*", mode="wrap")
    @classmethod
    def _or_default(cls, value: object, check: ValidatorFunctionWrapHandler) -> Any:
        try:
            return check(value)
        except ValidationError:
            raise PydanticUseDefault() from None


class Report(Message):
    version: Literal[1]
    status: Status = Status()
    records: list[Any] = []  # checked one by one, so that a bad one does not refuse the others


class Description(Record):
    """The end of a clip file."""

    version: Literal[1]
    request: Count | None = None
    samples: Annotated[int, Field(ge=1, le=60 * RATE_HZ)]
    audio_checksum: Checksum
    model: Checksum | None = None
    first_frame: Count
    frames: Count
    evidence_checksum: Checksum
    settings: Annotated[dict[Name, float], Field(max_length=128)]


def _decode(data: bytes, what: str) -> Any:
    try:
        message = json.loads(data.decode(errors="replace"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{what} is not JSON: {error}") from None
    if (
        isinstance(message, dict)
        and type(version := message.get("version")) is int
        and version > PROTOCOL_VERSION
    ):
        raise InputError(
            f"{what} has version {version}, and this station reads {PROTOCOL_VERSION}: upgrade it"
        )
    return message


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    return ": ".join([*map(str, problem["loc"]), problem["msg"]])[:200]


def read_report(data: bytes) -> Report:
    try:
        return Report.model_validate(_decode(data, "the report"))
    except ValidationError as error:
        raise InputError(f"the report: {first_problem(error)}") from None


def read_clip(data: bytes) -> tuple[Description, NDArray[np.int16]]:
    audio_bytes = len(data) - 4 - int.from_bytes(data[-4:], "little")
    if audio_bytes < 0:
        raise InputError("the clip does not end in a description")
    try:
        description = Description.model_validate(_decode(data[audio_bytes:-4], "the clip's description"))
    except ValidationError as error:
        raise InputError(f"the clip's description: {first_problem(error)}") from None
    if audio_bytes != 2 * description.samples:
        raise InputError(f"the clip has {audio_bytes} bytes of audio for {description.samples} samples")
    return description, np.frombuffer(data, "<i2", description.samples)
