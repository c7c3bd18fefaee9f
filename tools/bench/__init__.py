"""Speed as ratios to peers that are timed in the same run: `python -m tools.bench`."""
