"""Sets each criticism or question beside the sentences that seem to answer it."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence

from ....core.predictions import AnswerSpan, Concern, Coverage, Critique, Point, PointKind
from ....core.venue import Thread
from ...text.lexicon import Lexicon
from ...text.sentences import Span
from .alignment import ANSWERED, REVIEW_LIMIT, Alignment, align
from .exchange import Exchange, Rebuttal, Responses, compare
from .outline import Outline, outline
from .pairing import pair_up

_THOROUGH_WORDS = 600
_THOROUGH_CONCERNS = 3
_THOROUGH_SHARE = 0.8


def cover(
    threads: Iterable[Thread],
    critiques: Mapping[str, Critique],
    responses: Responses,
    lexicon: Lexicon,
    outlines: Mapping[str, Outline] | None = None,
) -> dict[str, Coverage]:
    """By review id. A caller who has made the `outlines` already can save that work."""
    answered = [thread for thread in threads if thread.responses]
    outlines = outlines or {thread.id: outline(thread) for thread in answered}
    pairs = [(outlines[t.id].text, Rebuttal.of(t.responses, responses)) for t in answered]
    return {
        thread.id: _coverage(
            thread, outlines[thread.id], exchange, critiques.get(thread.id, Critique()), responses
        )
        for thread, exchange in zip(answered, compare(pairs, lexicon), strict=True)
    }


def sentence_at(spans: Sequence[Span], start: int, end: int) -> int | None:
    """The index of the span that overlaps the stretch, and of the last if several do."""
    index = bisect_right(spans, (end, 0)) - 1
    return index if index >= 0 and spans[index][1] > start else None


def _coverage(
    thread: Thread, review: Outline, exchange: Exchange, critique: Critique, responses: Responses
) -> Coverage:
    points = [point for point in critique.points if point.kind is not PointKind.STRENGTH]
    alignment = align(exchange)
    pairs = pair_up(review, critique, alignment, len(thread.direct_responses)) if alignment else ()
    concerns = _concerns(exchange, points, alignment, pairs)
    rebuttal = exchange.rebuttal
    own = rebuttal.scores[rebuttal.is_own]
    specificity, politeness, convincingness = own.mean(axis=0).tolist() if len(own) else [None] * 3
    # Beside a direct response, the general one is mostly about other reviews.
    addressed = sum(responses[c.id].words for c in thread.direct_responses or thread.responses)
    return Coverage(
        concerns=concerns,
        pairs=pairs,
        words=rebuttal.words,
        similarity=exchange.similarity,
        specificity=specificity,
        politeness=politeness,
        convincingness=convincingness,
        thorough=min(addressed, rebuttal.words) >= _THOROUGH_WORDS
        and len(concerns) >= _THOROUGH_CONCERNS
        and sum(bool(concern.answers) for concern in concerns) >= _THOROUGH_SHARE * len(concerns),
    )


def _concerns(
    exchange: Exchange,
    points: Sequence[Point],
    alignment: Alignment | None,
    pairs: Sequence[Concern],
) -> tuple[Concern, ...]:
    spans = exchange.review_spans[:REVIEW_LIMIT]
    concerns = []
    for point in points:
        if (sentence := sentence_at(spans, point.start, point.end)) is None:
            continue
        answers: tuple[AnswerSpan, ...] = ()
        for pair in pairs:
            if pair.point.start < point.end <= pair.point.end:
                answers = pair.answers
                break
        if not answers and alignment and (match := alignment.match(sentence, above=ANSWERED)):
            answers = match.passages
        concerns.append(Concern(point, answers))
    return tuple(concerns)
