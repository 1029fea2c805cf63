"""Trains the models on past venues."""
