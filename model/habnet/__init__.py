"""HabNet, which predicts a rating from a review's text. Start at `predictor.py`."""
