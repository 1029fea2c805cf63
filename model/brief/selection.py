"""Puts a submission's brief together. It shows less where it is unsure."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ...core.briefs import Brief, Contradiction, Objection, Subject
from ...core.predictions import AnswerSpan, Coverage, Critique, PointKind, ReviewPart
from ...core.venue import Paper, Thread
from ..rebuttal.answers.outline import Outline
from ..text.lexicon import Lexicon
from ..text.sentences import first_part
from .claims import FAULTS, PRAISES, PaperClaim, complaints_of
from .judgements import Statement, find_statements
from .judging_words import words_of
from .reactions import Reactions
from .sharing import find_shared

# Every pair of concerns is compared, and no chair would read more quotations than these give.
_MOST_REVIEWS = 12
_CONCERNS_OF_A_REVIEW = 20
_MOST_STRENGTHS = 4
_MOST_SHARED = 3
_MOST_OBJECTIONS = 4
_FEWEST_CONCERNS = 3
_MOST_CONTRADICTIONS = 3
_WORTH_QUOTING = 2.5


@dataclass(frozen=True)
class _Voice:
    """One reviewer."""

    thread: Thread
    outline: Outline
    statements: list[Statement]
    """The weightiest first."""
    coverage: Coverage | None

    @cached_property
    def reactions(self) -> Reactions:
        return Reactions(self.thread, self.outline.added)

    def said(self, *kinds: PointKind) -> list[Statement]:
        return [statement for statement in self.statements if statement.kind in kinds]

    def main_points(self, kind: PointKind) -> list[Statement]:
        """At most one of each item."""
        of_item: dict[tuple[int, int], Statement] = {}
        for statement in self.said(kind):
            of_item.setdefault(statement.item, statement)
        return [statement for statement in of_item.values() if statement.weight >= _WORTH_QUOTING]

    def objection(self, statement: Statement) -> Objection:
        return Objection(
            quote=statement.quote,
            answers=self._answers(statement),
            reaction=self.reactions.to(statement.words),
        )

    def _answers(self, statement: Statement) -> tuple[AnswerSpan, ...]:
        """Those to its own words, or else the only ones to the item that it opens."""
        pairs = self.coverage.pairs if self.coverage else ()
        quote, (start, end) = statement.quote, statement.item
        of_item = [pair for pair in pairs if start <= pair.point.start < end]
        own = [p for p in of_item if p.point.start < quote.end and quote.start < p.point.end]
        if not own and len(of_item) == 1 and quote.start == start:
            own = of_item
        return own[0].answers if own else ()


def write_brief(
    paper: Paper,
    outlines: Mapping[str, Outline],
    critiques: Mapping[str, Critique],
    coverage: Mapping[str, Coverage],
    lexicon: Lexicon,
) -> Brief:
    """The mappings are by review id. The paper is the one that the models read."""
    threads = [thread for thread in paper.threads if thread.id in critiques][:_MOST_REVIEWS]
    threads.sort(key=lambda thread: _favour(thread, paper))
    voices = {t.id: _voice(t, outlines[t.id], critiques[t.id], coverage.get(t.id)) for t in threads}
    critics = list(voices.values())
    concerns = [
        statement
        for voice in critics
        for statement in voice.said(PointKind.WEAKNESS, PointKind.QUESTION)[:_CONCERNS_OF_A_REVIEW]
    ]
    shared = find_shared(concerns, _topic(paper, critics), lexicon)[:_MOST_SHARED]

    def objections(statements: Sequence[Statement]) -> tuple[Objection, ...]:
        return tuple(voices[s.quote.review_id].objection(s) for s in statements)

    return Brief(
        strengths=tuple(statement.quote for statement in _strengths(critics[::-1])),
        shared=tuple(map(objections, shared)),
        objections=objections(_main_concerns(critics, shared)),
        contradictions=tuple(_contradictions(critics))[:_MOST_CONTRADICTIONS],
    )


def _favour(thread: Thread, paper: Paper) -> float:
    rating = thread.review.rating
    return paper.scale.direction * ((paper.mean_rating or 0) if rating is None else rating)


def _voice(
    thread: Thread, outline: Outline, critique: Critique, coverage: Coverage | None
) -> _Voice:
    statements = find_statements(thread.id, outline, critique)
    return _Voice(thread, outline, sorted(statements, key=lambda s: -s.weight), coverage)


def _topic(paper: Paper, voices: Sequence[_Voice]) -> frozenset[str]:
    """The words that say what the paper is about."""
    texts = [first_part(f"{paper.submission.title} {paper.submission.abstract}")]
    for voice in voices:
        items = voice.outline.items
        for item in [item for item in items if item.part is ReviewPart.SUMMARY] or items[:1]:
            if item.part in (ReviewPart.SUMMARY, ReviewPart.OTHER) and len(items) > 1:
                start, end = voice.outline.extent(item.sentences)
                texts.append(voice.outline.text[start:end])
    return frozenset(words_of(" ".join(texts)))


def _strengths(voices: Sequence[_Voice]) -> list[Statement]:
    best = [points[0] for voice in voices if (points := voice.main_points(PointKind.STRENGTH))]
    return best[:_MOST_STRENGTHS]


def _main_concerns(
    voices: Sequence[_Voice], shared: Sequence[Sequence[Statement]]
) -> list[Statement]:
    """Each reviewer's first, unless it is shared, and second ones where that leaves too few."""
    shown = {(s.quote.review_id, s.item) for group in shared for s in group}
    made = {claim for group in shared for s in group for claim in complaints_of(s)}

    def is_new(statement: Statement) -> bool:
        is_shown = (statement.quote.review_id, statement.item) in shown
        return not is_shown and not any(claim.is_made_by(statement) for claim in made)

    points = [voice.main_points(PointKind.WEAKNESS) for voice in voices]
    firsts, seconds = ([s for own in points for s in own[n : n + 1] if is_new(s)] for n in (0, 1))
    room = max(_FEWEST_CONCERNS - len(shared) - len(firsts), 0)
    chosen = (firsts + seconds[:room])[:_MOST_OBJECTIONS]
    return [statement for own in points for statement in own[:2] if statement in chosen]


def _contradictions(voices: Sequence[_Voice]) -> Iterator[Contradiction]:
    """A reviewer who says both things about a subject contradicts nobody."""
    for subject in Subject:
        faults = _claims(voices, PointKind.WEAKNESS, FAULTS[subject])
        praises = _claims(voices[::-1], PointKind.STRENGTH, PRAISES[subject]) if faults else {}
        against = [statement for id, statement in faults.items() if id not in praises]
        in_favour = [statement for id, statement in praises.items() if id not in faults]
        if against and in_favour:
            yield Contradiction(subject, in_favour[0].quote, against[0].quote)


def _claims(voices: Sequence[_Voice], kind: PointKind, claim: PaperClaim) -> dict[str, Statement]:
    """By review id, in the order of the voices."""
    made = (next(filter(claim.is_made_by, voice.said(kind)), None) for voice in voices)
    return {statement.quote.review_id: statement for statement in made if statement}
