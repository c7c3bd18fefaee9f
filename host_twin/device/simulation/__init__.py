"""The sensor's own C on this computer: a port of it, and the loop that feeds it a recording."""

from host_twin.device.simulation.playing import Outcome, simulate

__all__ = ["Outcome", "simulate"]
