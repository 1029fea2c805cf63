"""The attention queue: its reasons, what is ordinary at a venue, and the ranking."""
