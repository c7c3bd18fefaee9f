"""A sensor, real or simulated, and the serial line to it."""
