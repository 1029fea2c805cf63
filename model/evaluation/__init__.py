"""Measures the models on past venues."""
