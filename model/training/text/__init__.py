"""Trains a text model from a recipe."""
