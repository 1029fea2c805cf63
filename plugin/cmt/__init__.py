"""Microsoft CMT, through its exports and its Chair Note import."""
