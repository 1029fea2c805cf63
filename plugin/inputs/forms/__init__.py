"""Understands review forms, whichever platform they come from."""
