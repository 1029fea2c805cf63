"""What every reader of a chair's files builds on, and the formats with no live side."""
