"""Models of one sentence: what a review criticises, how a response reads."""
