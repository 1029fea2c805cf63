"""Which reviewers will move after the rebuttal, and what that could change."""
