"""Checks that find plain faults in a review, each with evidence that a chair can read."""
