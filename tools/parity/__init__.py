"""Runs the same audio through two builds of the detector, and finds the first bit that differs."""
