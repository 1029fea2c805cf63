"""Training the text models."""
