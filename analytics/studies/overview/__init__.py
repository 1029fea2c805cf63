"""What a chairs' report opens and ends with: the funnel, lateness, the audit and earlier years."""
