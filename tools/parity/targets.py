"""Builds of the detector behind one interface: the installed binding, or probe.c from any compiler."""

import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple, Protocol, cast

import numpy as np
from host_twin.binding._core import ffi, lib

from host_twin.binding import EVIDENCE, STAGES, VERDICT, Analyser, Decider
from host_twin.binding.core import dtype_of
from host_twin.binding.detector import Records
from tools import xtensa
from tools.compilers import DETECTOR, PARITY, ToolError, build, missing, sources
from tools.parity.job import END, Job, Samples, cut, encode_piece

EVENT = dtype_of(ffi.typeof("sd_event"))
LAYER_VALUE = np.dtype([("rows", np.int16)])


class Trace(NamedTuple):
    """All that one piece of audio gave. `layers` is the networks' memory at its end."""

    stages: Records
    evidence: Records
    verdicts: Records
    events: Records
    layers: Records


TRACE_TYPES = (STAGES, EVIDENCE, VERDICT, EVENT, LAYER_VALUE)


class Target(Protocol):
    name: str

    def start(self, job: Job) -> None: ...
    def push(self, piece: Samples) -> Trace: ...
    def finish(self) -> Trace: ...


def event_records(events: Any) -> Records:
    """A copy of an `sd_events`."""
    return np.frombuffer(ffi.buffer(events.items), EVENT)[: events.count].copy()


class Binding:
    def __init__(self, lanes: int | None = None) -> None:
        self.name = f"the binding at width {lanes}" if lanes else "the host"
        self._lanes = lanes
        self._events = ffi.new("sd_events *")

    def start(self, job: Job) -> None:
        self._job = job
        self._analyser, self._decider = Analyser(job.config, self._lanes), Decider(job.config)
        self._analyser.c.frames = self._decider.c.frames = job.first_frame

    def push(self, piece: Samples) -> Trace:
        parts = [self._analyser.stages(chunk) for chunk in cut(piece, self._job.chunks)]
        evidence = np.frombuffer(b"".join(part[0].tobytes() for part in parts), EVIDENCE)
        stages = np.frombuffer(b"".join(part[1].tobytes() for part in parts), STAGES)
        verdicts = np.empty(len(evidence), VERDICT)
        frames, results = (
            ffi.from_buffer("sd_evidence[]", evidence),
            ffi.from_buffer("sd_verdict[]", verdicts),
        )
        events, done = [np.empty(0, EVENT)], 0
        while left := len(evidence) - done:
            state = self._decider.c, self._job.config.c
            done += lib.sd_decide(*state, frames + done, left, self._events, results + done)
            events.append(event_records(self._events))
        return Trace(stages, evidence, verdicts, np.concatenate(events), self._layers())

    def finish(self) -> Trace:
        lib.sd_finish(self._decider.c, self._job.config.c, self._events)
        nothing = np.empty(0, STAGES), np.empty(0, EVIDENCE), np.empty(0, VERDICT)
        return Trace(*nothing, event_records(self._events), self._layers())

    def _layers(self) -> Records:
        return np.frombuffer(ffi.buffer(self._analyser.c.rows), LAYER_VALUE).copy()


class Probe:
    """A running probe.c. It takes one job after another, until it is closed."""

    def __init__(self, name: str, command: Sequence[str]) -> None:
        self.name = name
        try:
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        except OSError as error:
            raise missing(command[0]) from error
        self._input, self._output = (
            cast(IO[bytes], self._process.stdin),
            cast(IO[bytes], self._process.stdout),
        )
        self.passes_self_test = self._read(4) == bytes(4)

    def start(self, job: Job) -> None:
        self._send(job.encode())

    def push(self, piece: Samples) -> Trace:
        self._send(encode_piece(piece))
        return self._reply()

    def finish(self) -> Trace:
        self._send(END)
        return self._reply()

    def close(self) -> None:
        with suppress(BrokenPipeError):
            self._input.close()
        self._output.close()
        self._process.wait()

    def _send(self, data: bytes) -> None:
        with suppress(BrokenPipeError):  # the reply will be missing too, and that says why
            self._input.write(data)
            self._input.flush()

    def _read(self, size: int) -> bytes:
        data = self._output.read(size)
        if len(data) < size:
            raise ToolError(f"{self.name} stopped early, with status {self._process.wait()}")
        return data

    def _reply(self) -> Trace:
        blocks = [self._read(int.from_bytes(self._read(4), "little")) for _ in TRACE_TYPES]
        return Trace(*(np.frombuffer(block, kind) for block, kind in zip(blocks, TRACE_TYPES, strict=True)))


def native_probe(
    name: str,
    folder: Path,
    compiler: Sequence[str],
    runner: Sequence[str] = (),
    detector: Sequence[str | Path] = (),
) -> Probe:
    """`compiler` includes its flags. `detector` replaces the detector's sources."""
    arguments = [PARITY / "probe.c", PARITY / "pipe_stdio.c", *(detector or sources(DETECTOR))]
    return Probe(name, [*runner, build(folder / "probe", compiler, arguments)])


def xtensa_probe(folder: Path, flags: Sequence[str] = (), fused: bool = False) -> Probe:
    files = [PARITY / "probe.c", *sources(DETECTOR)]
    objects = [xtensa.compile_c(source, folder, flags, fused) for source in files]
    return Probe("Xtensa", xtensa.link_fast(objects, folder / "probe.elf"))
