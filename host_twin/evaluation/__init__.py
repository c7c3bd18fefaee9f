"""Scores detectors against labels, and splits data so that the scores mean something."""
