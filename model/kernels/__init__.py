"""All the code that Numba compiles.

Starting Numba takes most of a second, so import these modules only where they are about to run.
"""

SCORE_BOUND = 5.0
"""HabNet's attention scores lie within plus and minus this."""
