"""What a replay found, in a sentence."""

from dataclasses import dataclass

from host_twin.binding import Event
from host_twin.replaying.reading import FileReport
from host_twin.text import counted, duration

MIN_RATE_S = 600  # an hourly rate from less audio would mislead


@dataclass
class Summary:
    label: str | None  # None where only loudness is known
    sirens: int = 0
    repeats: int = 0
    others: int = 0
    seconds: float = 0.0
    files: int = 0
    unreadable: int = 0
    damaged: int = 0

    def add_event(self, event: Event) -> None:
        if event.label == "other" and self.label:
            self.others += 1
        elif event.repeat:
            self.repeats += 1
        else:
            self.sirens += 1

    def add_file(self, report: FileReport) -> None:
        self.seconds += report.seconds
        self.files += report.seconds > 0
        self.damaged += bool(report.problem and report.seconds)
        self.unreadable += bool(report.problem and not report.seconds)

    def headline(self) -> str:
        files = f" ({counted(self.files, 'file')})" * (self.files > 1)
        return f"{counted(self.sirens, self.label or 'loud sound')} in {duration(self.seconds)}{files}"

    def details(self) -> list[str]:
        parts = [
            (self.seconds >= MIN_RATE_S, f"{self.sirens * 3600 / max(self.seconds, 1):.1f} an hour"),
            (self.repeats, f"{counted(self.repeats, 'repeat')} not counted"),
            (self.others, counted(self.others, "other loud sound")),
            (self.damaged, f"{counted(self.damaged, 'file')} with a problem"),
            (self.unreadable, f"{counted(self.unreadable, 'file')} not read"),
        ]
        return [text for shown, text in parts if shown]

    def __str__(self) -> str:
        return ", ".join([self.headline(), *self.details()]) + "."
