"""Running a cycle: who owes what, the area chairs, what to do today, and the decision meeting."""
