"""OpenReview: its notes, its API, and the reports that go back to it."""
