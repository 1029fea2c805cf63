"""Reading a review: its sentences and words, the trained model, and the reader."""
