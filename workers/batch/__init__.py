"""One-shot runs, from files to a folder of results or to a notebook."""
