"""Checks that need nothing but one reviewer's own words."""
