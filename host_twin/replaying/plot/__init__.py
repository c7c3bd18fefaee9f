"""A replay as a picture: level, floor, score and events over time, and the clearest events close up.

`Overview` gathers what it needs as the replay goes by, and `save_plot` draws it.
"""

from host_twin.replaying.plot.overview import Overview
from host_twin.replaying.plot.page import save_plot

__all__ = ["Overview", "save_plot"]
