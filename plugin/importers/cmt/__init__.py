"""Reads Microsoft CMT's exports, and writes its Chair Note import."""
