"""The `chairside` command. `main.py` lists the subcommands, and imports each only when it runs."""
