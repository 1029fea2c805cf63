"""The chairs: their roster, the links that they get, and what each may read."""
