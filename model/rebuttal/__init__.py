"""Rebuttals: what a review criticises, what the response answers, and who will move."""
