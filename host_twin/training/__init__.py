"""Trains models for the chip. `trainer.train` is the way in; it needs the `train` extra."""
