"""Puts the text model's scores on one venue's own scale and acceptance rate."""
