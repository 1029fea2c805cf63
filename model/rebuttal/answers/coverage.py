"""Sets each criticism or question beside the sentences that seem to answer it."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence

from ....core.rebuttals import Concern, Coverage, Critique, Point, PointKind
from ....core.venue import Thread
from ..scoring.lexicon import Lexicon
from ..scoring.markup import Span
from .alignment import ANSWERED, REVIEW_LIMIT, align
from .edits import additions
from .exchange import Exchange, Rebuttal, Responses, compare

_THOROUGH_WORDS = 600
_THOROUGH_CONCERNS = 3
_THOROUGH_SHARE = 0.8


def cover(
    threads: Iterable[Thread],
    critiques: Mapping[str, Critique],
    responses: Responses,
    lexicon: Lexicon,
) -> dict[str, Coverage]:
    answered = [thread for thread in threads if thread.responses]
    pairs = [(_as_answered(t), Rebuttal.of(t.responses, responses)) for t in answered]
    return {
        thread.id: _coverage(thread, exchange, critiques.get(thread.id, Critique()), responses)
        for thread, exchange in zip(answered, compare(pairs, lexicon), strict=True)
    }


def sentence_at(spans: Sequence[Span], start: int, end: int) -> int | None:
    """The index of the span that overlaps the stretch, and of the last if several do."""
    index = bisect_right(spans, (end, 0)) - 1
    return index if index >= 0 and spans[index][1] > start else None


def _as_answered(thread: Thread) -> str:
    """The review with later additions blanked, since the authors could not have answered them."""
    text, kept = thread.review.text, []
    position = 0
    for start, end in additions(thread):
        kept += [text[position:start], "\n" * (end - start)]
        position = end
    return "".join(kept) + text[position:]


def _coverage(
    thread: Thread, exchange: Exchange, critique: Critique, responses: Responses
) -> Coverage:
    concerns = _concerns(exchange, [p for p in critique.points if p.kind is not PointKind.STRENGTH])
    rebuttal = exchange.rebuttal
    own = rebuttal.scores[rebuttal.is_own]
    specificity, politeness, convincingness = own.mean(axis=0).tolist() if len(own) else [None] * 3
    # Beside a direct response, the general one is mostly about other reviews.
    addressed = sum(responses[c.id].words for c in thread.direct_responses or thread.responses)
    return Coverage(
        concerns=concerns,
        words=rebuttal.words,
        similarity=exchange.similarity,
        specificity=specificity,
        politeness=politeness,
        convincingness=convincingness,
        thorough=min(addressed, rebuttal.words) >= _THOROUGH_WORDS
        and len(concerns) >= _THOROUGH_CONCERNS
        and sum(bool(concern.answers) for concern in concerns) >= _THOROUGH_SHARE * len(concerns),
    )


def _concerns(exchange: Exchange, points: Sequence[Point]) -> tuple[Concern, ...]:
    alignment = align(exchange) if points else None
    spans = exchange.review_spans[:REVIEW_LIMIT]
    concerns = []
    for point in points:
        if (sentence := sentence_at(spans, point.start, point.end)) is not None:
            match = alignment.match(sentence) if alignment else None
            answers = match.passages if match and match.strength > ANSWERED else ()
            concerns.append(Concern(point, answers))
    return tuple(concerns)
