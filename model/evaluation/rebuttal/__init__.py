"""Measures the scorers, coverage and the forecast, beside Gao et al."""
