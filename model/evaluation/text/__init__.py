"""Measures a text model as the HabNet paper does, and as a chair meets it."""
