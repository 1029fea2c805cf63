"""The document that holds the studies: running them, charts, and safe versions."""
