"""The decision worksheet: who is safe, who is on the line, and what a meeting should discuss."""
