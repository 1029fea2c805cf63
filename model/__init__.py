"""Text to numbers: HabNet, sentence scorers and the score-update model."""
