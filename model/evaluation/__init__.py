"""Measuring the models on past venues, with a folder for each model."""
