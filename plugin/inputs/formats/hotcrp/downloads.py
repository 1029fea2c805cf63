"""Puts HotCRP's downloads together, so that a review counts once however many of them hold it."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .....core.bounds import REVIEWS_OF_A_SUBMISSION
from .....core.errors import InputError
from .....core.records import SECTION_BREAK, MetaReview, Review, Role
from ... import names_in_text
from ...batch import Batch, Draft
from ...decisions import recommends_acceptance
from ...files.sources import Format, Source
from ...files.tables import Table
from ...forms.detection import likeliest_rating
from ...forms.options import short_label
from ...forms.questions import Question
from ...names_in_text import Member
from .. import visibility
from ..format_reader import FormatReader, Items
from . import csv_downloads, json_downloads
from .contents import Contents, Sighting
from .review_form import ReviewForm

_REVIEWS_AS_TEXT = re.compile(rb"^==\+== |^Review #\d+[A-Z]+\r?\n=====", re.MULTILINE)
_GET_REVIEWS = (
    'In HotCRP, select the papers in a search and download "Reviews (CSV)" or "JSON for '
    'reviewqualitycollector.org".'
)


class HotCrp(FormatReader):
    marks = csv_downloads.MARKS

    def __init__(self, batch: Batch) -> None:
        super().__init__(batch)
        self._contents = Contents(batch)
        self._writers: dict[str, set[str]] = defaultdict(set)
        self._has_reviews = False

    def add_table(self, table: Table, earlier: bool) -> bool:
        is_own = csv_downloads.add_table(self._contents, table, earlier)
        if is_own:
            self._contents.sources.append(table.source.name)
        return is_own

    def add_json(self, first: Any, items: Items, source: Source, earlier: bool) -> bool:
        if not json_downloads.is_hotcrp(first):
            return False
        for place, item in items:
            json_downloads.add_item(self._contents, item, source.name, place, earlier)
        self._contents.sources.append(source.name)
        return True

    def add_document(self, source: Source, earlier: bool) -> bool:
        if source.format is not Format.TEXT or not _REVIEWS_AS_TEXT.search(source.head):
            return False
        cause = "it holds HotCRP's reviews as running text, in which fields can't be told apart"
        self.batch.unusable.append(InputError(source.name, cause, _GET_REVIEWS))
        return True

    def flush(self) -> None:
        sightings, self._contents.sightings = self._contents.sightings, []
        if not sightings:
            return
        self._has_reviews = True
        form = ReviewForm(self._contents, sightings)
        reviews = self._merged([replace(s, answers=form.answers(s)) for s in sightings])
        questions = form.questions([review.answers for review in reviews.values()])
        fullest = max(sightings, key=lambda sighting: len(sighting.answers))
        layout, hidden = form.layout(), form.hidden(questions, fullest.source)
        members = _members(list(reviews.values()))
        for (key, _), found in reviews.items():
            answers = {
                name: names_in_text.without_full_names(answer, members[found.paper])
                for name, answer in form.in_order(found.answers).items()
            }
            if not self._is_meta(found):
                draft = Draft(
                    review=self._review(key, found),
                    answers=answers,
                    layout=layout,
                    source=found.source,
                    place=found.place,
                    hidden=hidden,
                )
                self.batch.drafts.append(draft)
            elif not found.is_earlier:
                meta = replace(found, answers=answers)
                self._add_meta_review(key, meta, form, questions, hidden)

    def finish(self) -> None:
        contents = self._contents
        if not contents.sources:
            return
        if not self._has_reviews:
            self._keep_what_serves_without_reviews()
        for paper in contents.has_assignments & contents.papers.keys():
            # The list of assignments leaves out reviewers from outside the committee.
            contents.papers[paper].reviewers |= self._writers[paper]
        contents.papers.hand_over()
        self.batch.records += contents.responses.values()

    def _keep_what_serves_without_reviews(self) -> None:
        """Papers may go with reviews in another format, stored ones, or those still due."""
        contents = self._contents
        if reviewed := {draft.review.submission_id for draft in self.batch.drafts}:
            if not reviewed.isdisjoint(contents.papers):
                return
            contents.papers.clear()
        elif self.batch.is_import or self.batch.has_assignments or contents.has_assignments:
            return
        cause = "it looks like a download from HotCRP, but one without submitted reviews"
        self.batch.unusable.append(InputError(contents.sources[0], cause, _GET_REVIEWS))

    def _merged(self, sightings: Sequence[Sighting]) -> dict[tuple[str, bool], Sighting]:
        """Each review by its id and its state, with all the answers that any download has."""
        ordinals = {(s.paper, s.address): s.ordinal for s in sightings if s.address and s.ordinal}
        positions: Counter[tuple[str, str]] = Counter()
        reviews: dict[tuple[str, bool], Sighting] = {}
        for found in sightings:
            positions[found.source, found.paper] += 1
            found.ordinal = found.ordinal or ordinals.get((found.paper, found.address), "")
            if found.ordinal:
                key = f"{found.paper}{found.ordinal}"
            elif person := found.address or found.name:
                key = f"{found.paper}-{self.batch.pseudonyms(f'{found.paper} {person}')[:6]}"
            else:
                key = f"{found.paper}-{positions[found.source, found.paper]}"
            first = reviews.setdefault((key, found.is_earlier), found)
            _require_agreement(key, first, found)
            first.answers = found.answers | first.answers
            first.name, first.address = first.name or found.name, first.address or found.address
            first.edited, first.is_meta = (
                first.edited or found.edited,
                first.is_meta or found.is_meta,
            )
        return reviews

    def _is_meta(self, found: Sighting) -> bool:
        """A CSV file doesn't say so, but the list of assignments does."""
        paper = self._contents.papers.get(found.paper)
        chairs = paper.people.get("area_chairs", set()) if paper else set()
        return found.is_meta or found.address.casefold() in map(str.casefold, chairs)

    def _review(self, key: str, found: Sighting) -> Review:
        person = found.address or found.name
        if not found.is_earlier:
            self._contents.papers[found.paper].describe("")
            self._writers[found.paper] |= {found.address} - {""}
        return Review(
            id=key,
            submission_id=found.paper,
            at=self.batch.at,
            seen=self.batch.as_of,
            edited=found.edited,
            signature=f"Reviewer {found.ordinal or key.rpartition('-')[2]}",
            reviewer_id=self.batch.identify(found.name, found.address) if person else None,
            before_rebuttal=found.is_earlier,
        )

    def _add_meta_review(
        self,
        key: str,
        found: Sighting,
        form: ReviewForm,
        questions: Sequence[Question],
        hidden: frozenset[str],
    ) -> None:
        self._contents.assign(found.paper, found.address, is_meta=True, name=found.name)
        answered = [question for question in questions if question.key in found.answers]
        banned = visibility.confidential(self.batch.config, answered) | hidden
        verdict = ""
        if rating := likeliest_rating(answered):
            answer = found.answers[rating.key]
            verdict = form.label(rating.key, answer) or short_label(answer)
        prose = (found.answers[q.key] for q in answered if q.is_prose and q.key not in banned)
        self.batch.records.append(
            MetaReview(
                id=f"{key}-meta",
                submission_id=found.paper,
                at=self.batch.at,
                created=found.edited,
                recommendation=verdict,
                accepts=recommends_acceptance(verdict, self.batch.config),
                text=SECTION_BREAK.join(prose),
            )
        )


def _require_agreement(key: str, first: Sighting, other: Sighting) -> None:
    """Downloads may wrap a text's lines differently, but must have the same words."""
    shared = first.answers.keys() & other.answers.keys()
    if any(first.answers[name].split() != other.answers[name].split() for name in shared):
        raise InputError(
            other.source,
            f"review {key} is also in {first.source}, {first.place}, with other answers",
            "If one file is from before the rebuttal, give it with --before. If it is just out "
            "of date, remove it.",
            other.place,
        )


def _members(reviews: Sequence[Sighting]) -> dict[str, list[Member]]:
    members: dict[str, list[Member]] = defaultdict(list)
    for review in reviews:
        if len(members[review.paper]) < REVIEWS_OF_A_SUBMISSION:
            members[review.paper].append(Member(Role.REVIEWER, "", review.name, review.address))
    return members
