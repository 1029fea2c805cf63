"""The lasting store: every version of every record, and cached model predictions."""
