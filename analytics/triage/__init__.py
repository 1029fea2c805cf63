"""The attention queue: its flags, their thresholds and the ranking."""
