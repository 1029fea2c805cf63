"""The models that turn text into numbers, with their training and evaluation."""
