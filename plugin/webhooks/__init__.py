"""Signed deliveries: signing, sending and storing them. `web` has their routes."""
