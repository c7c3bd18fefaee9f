"""Recordings in, events out.

reading (files to evidence) -> deciding (evidence to events) -> writers, clips, plot and trace

`sharing` and `cluster` spread the reading among workers, and `journal` keeps the results so far.
"""

from host_twin.replaying.deciding import Found, Watcher
from host_twin.replaying.reading import FileReport, Job
from host_twin.replaying.scanning import replay, scan

__all__ = ["FileReport", "Found", "Job", "Watcher", "replay", "scan"]
