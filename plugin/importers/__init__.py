"""A reader for each format of exported file. `ingest/dispatch.py` lists them."""
