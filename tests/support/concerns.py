"""A review with numbered points and a response that quotes them, with a table set by hand."""

from chairside.core.concerns import (
    Concern,
    ConcernTable,
    Fate,
    LastWord,
    Point,
    Quote,
    QuoteSource,
    Reaction,
    Stance,
)

from .factories import comment, review

BASELINES = "The experiments lack a comparison with magnitude pruning."
WHY = "It is the usual baseline, so the gains are hard to judge."
PROOF = "The proof of the second theorem assumes convexity, which fails for deep networks."
TYPO = "Typo in line 12: <b>teh</b> network."
REVIEW = f"Weaknesses:\n\n- {BASELINES} {WHY}\n\n- {PROOF}\n\n- {TYPO}"
ON_BASELINES = (
    "We added magnitude pruning to Table 2. " + "It trails by two points. " * 15 + "Done."
)
ON_PROOF = "The theorem needs only smoothness, and we have corrected its statement."
RESPONSE = f"> {BASELINES}\n\n{ON_BASELINES}\n\n> {PROOF}\n\n{ON_PROOF}"
REPLY = "Thank you, the new comparison settles my concern."


def exchange(paper="p1"):
    return [
        review(1, 4, paper, on=2, text=REVIEW),
        comment("response", f"{paper}-1", paper, text=RESPONSE),
        comment("reply", "response", paper, on=6, by=1, text=REPLY),
    ]


def table():
    def quote(words, id="p1-1", text=REVIEW):
        source = QuoteSource.REVIEW if text is REVIEW else QuoteSource.COMMENT
        return Quote(source, id, text.index(words), text.index(words) + len(words))

    def concern(rank, whole, headline, **more):
        point = Point(quote=quote(whole), headline=quote(headline), rank=rank, weight=1, **more)
        return Concern((point,))

    accepts = Reaction(quote(REPLY, "reply", REPLY), Stance.ACCEPTS)
    settled = {"answer": (quote(ON_BASELINES, "response", RESPONSE),), "reaction": accepts}
    whole = f"- {BASELINES} {WHY}"
    return ConcernTable(
        concerns=(
            concern(1, whole, BASELINES, is_minor=False, fate=Fate.ACCEPTED, **settled),
            concern(2, PROOF, PROOF, is_minor=False),
            concern(3, TYPO, TYPO, is_minor=True, fate=Fate.NO_ANSWER),
        ),
        last_words=(LastWord(review_id="p1-1", reaction=accepts),),
    )
