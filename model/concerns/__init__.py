"""Finds the points that reviewers raise, their answers and their fates. Start at `table.py`."""
