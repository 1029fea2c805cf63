"""The outside world: exported files, OpenReview, the chairs' service and the web."""
