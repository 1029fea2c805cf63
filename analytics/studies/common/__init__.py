"""What all studies share: their input, their statistics and their results."""
