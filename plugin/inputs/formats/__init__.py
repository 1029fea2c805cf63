"""A reader for each format that has no live side."""
