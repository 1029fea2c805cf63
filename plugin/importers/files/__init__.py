"""Reads files as chairs save them: archives, encodings, JSON and spreadsheets."""
