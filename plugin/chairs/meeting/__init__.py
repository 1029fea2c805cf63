"""What program chairs settle at the decision meeting: the places, their draft decisions, and the
upload.
"""
