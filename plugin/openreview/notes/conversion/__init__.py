"""The records that one note stands for. Nothing here depends on any other note."""
