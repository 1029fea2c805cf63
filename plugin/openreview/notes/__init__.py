"""Parses OpenReview's notes and edits, and converts them to records."""
