"""What program chairs settle at the decision meeting: the places, their calls, and the upload."""
