"""The table given with `--assignments`: who reviews and chairs each submission, and until when."""
