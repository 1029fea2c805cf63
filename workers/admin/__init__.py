"""What an operator runs: set-up, status, doctor and the supervisor."""
