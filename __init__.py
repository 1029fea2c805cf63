"""Chairside tells program chairs which submissions need them, and why."""
