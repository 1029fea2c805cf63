"""The deep baselines of the HabNet paper's Table 2, one module each. `rivals.py` runs them."""
