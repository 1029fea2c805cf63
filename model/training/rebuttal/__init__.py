"""Trains the sentence scorers and the forecaster."""
