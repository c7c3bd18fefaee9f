"""From a replay to a survey."""

from collections import deque
from collections.abc import Iterable, Iterator

from host_twin.binding import Event
from host_twin.replaying import FileReport, Found
from host_twin.replaying.deciding import MAX_FILES_PER_EVENT
from host_twin.reporting.survey import ROUNDING_S, Counted, Survey, recorder_name


def gather(items: Iterable[Found | FileReport], survey: Survey) -> Iterator[FileReport]:
    """Count a scan's sirens into `survey`. Yields each file's report, with any overlap among its problems."""
    early: list[Event] = []  # of the file being read, whose length is not known yet
    recent: deque[tuple[str, Counted]] = deque(maxlen=MAX_FILES_PER_EVENT)  # a siren can outlast its file
    elapsed_s = 0.0
    for item in items:
        if isinstance(item, Found):
            if item.event.label == "other":
                continue
            if item.offset_s > elapsed_s - ROUNDING_S:
                early.append(item.event)
            else:
                next(counted for path, counted in reversed(recent) if path == item.event.file).add_siren(
                    item.event
                )
            continue
        if item.seconds:
            name = recorder_name(item.path, item.recorder)
            counted = survey.add_recording(name, item.start, item.seconds)
            recent.append((item.path, counted))
            elapsed_s += item.seconds
            while early:
                counted.add_siren(early.pop())
            if counted.overlap_s:
                cause = (
                    f"{counted.overlap_s:.0f} s are left out, because recorder {name} already has that time"
                )
                item = item._replace(
                    problem=f"{item.problem}; {cause}" if item.problem else f"{item.path}: {cause}"
                )
        yield item
