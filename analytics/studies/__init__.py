"""The end-of-cycle analysis. `suite.py` lists its studies."""
