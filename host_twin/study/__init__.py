"""Runs models against ways of splitting the data, to show how much of a score will survive a change."""
