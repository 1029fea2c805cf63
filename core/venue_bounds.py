"""How much of one submission is worked on, so that a huge one can't use up the others' time or
memory.

Each is well above the most in ten real venues, which `docs/inputs.md` gives beside it.
"""

REVIEWS_OF_A_SUBMISSION = 100
"""Each review is set beside each peer and each comment, so the work grows with their product."""

CHARACTERS_OF_A_TEXT = 100_000
SENTENCES_OF_A_TEXT = 1_000
"""Each sentence has a fixed cost in every model, and one letter on a line makes a sentence."""

RESPONSES_TO_A_REVIEW = 100
CHARACTERS_OF_RESPONSES = 2 * CHARACTERS_OF_A_TEXT
"""Of all the responses to one review together."""
