"""Scores the authors' response, and forecasts which reviewers will change their rating."""
