"""Count sirens in recordings with the C that runs on the chip."""
