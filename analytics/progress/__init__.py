"""Who owes what: each person's tasks, area chairs' workloads and reviewers' scorecards."""
