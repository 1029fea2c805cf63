"""Checks that compare a review with the rest of its venue."""
