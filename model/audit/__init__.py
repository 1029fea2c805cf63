"""Checks that find plain faults in a review. Start at `wording.py` or `similarity.py`."""
