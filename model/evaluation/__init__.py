"""Measuring the text models."""
