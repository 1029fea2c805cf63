"""The end-of-cycle analysis: its data, its statistics, and how it is shown and published."""
