"""The outside world: conference systems, files, mail and the web."""
