"""Puts HotCRP's downloads together, so that a review counts once however many of them hold it."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ....core.assembly import natural_order
from ....core.errors import InputError
from ....core.records import (
    AREA_CHAIR,
    SECTION_BREAK,
    AnyRecord,
    EthicsFlag,
    Platform,
    Review,
    Role,
)
from ....core.venue import REVIEWS_OF_A_SUBMISSION
from .. import confidential
from ..batch import ImportBatch, RawReview
from ..confidential import CommitteeMember
from ..files.sources import Format, Source
from ..files.tables import Table
from ..format_reader import FormatReader, Items
from ..forms.detection import likeliest_rating
from ..forms.questions import Question, concerns, is_ticked_off
from ..forms.wording import short_label
from . import downloads
from .contents import DownloadContents, ReviewForm, ShownReview, as_records

_REVIEWS_AS_TEXT = re.compile(rb"^==\+== |^Review #\d+[A-Z]+\r?\n=====", re.MULTILINE)
_GET_REVIEWS = (
    'In HotCRP, search "All", select the papers, and add the download "JSON for '
    'reviewqualitycollector.org" or "Reviews (CSV)". With reviewcsv.php, --comments needs '
    "--reviews too."
)


class HotCrp(FormatReader):
    marks = downloads.MARKS
    platform = Platform.HOTCRP

    def __init__(self, batch: ImportBatch) -> None:
        super().__init__(batch)
        self._contents = DownloadContents(batch)
        self._current: dict[str, ShownReview] = {}
        """The reviews and meta-reviews as they now stand, by id."""
        self._has_reviews = False
        self._sources_read = 0
        self._handed_over: list[RawReview | AnyRecord] = []

    def add_table(self, table: Table, earlier: bool) -> bool:
        is_own = downloads.add_table(self._contents, table, earlier)
        if is_own:
            self._contents.sources.append(table.source.name)
        return is_own

    def add_json(self, first: Any, items: Items, source: Source, earlier: bool) -> bool:
        if not downloads.is_hotcrp(first):
            return False
        for place, item in items:
            downloads.add_item(self._contents, item, source.name, place, earlier)
        self._contents.sources.append(source.name)
        return True

    def add_document(self, source: Source, earlier: bool) -> bool:
        if source.format is not Format.TEXT or not _REVIEWS_AS_TEXT.search(source.head):
            return False
        cause = "it holds HotCRP's reviews as running text, in which fields can't be told apart"
        self.batch.unusable.append(InputError(source.name, cause, _GET_REVIEWS))
        return True

    def flush(self) -> None:
        """Add all reviews to the batch anew, since a later file may show that a field is hidden."""
        batch, shown_reviews = self.batch, self._contents.shown_reviews
        if self._sources_read == len(self._contents.sources):
            return
        self._sources_read = len(self._contents.sources)
        outdated = set(map(id, self._handed_over))
        batch.raw_reviews = [raw for raw in batch.raw_reviews if id(raw) not in outdated]
        batch.records = [record for record in batch.records if id(record) not in outdated]
        raw_reviews, records = len(batch.raw_reviews), len(batch.records)
        if batch.is_import:
            unguarded = self._hidden_without_conflicts()
            shown_reviews = [found for found in shown_reviews if found.paper not in unguarded]
        if shown_reviews:
            self._has_reviews = True
            self._add_reviews(shown_reviews)
        self._handed_over = [*batch.raw_reviews[raw_reviews:], *batch.records[records:]]

    def _add_reviews(self, shown_reviews: Sequence[ShownReview]) -> None:
        form = ReviewForm(self._contents, shown_reviews)
        reviews = self._merged([replace(s, answers=form.answers(s)) for s in shown_reviews])
        questions = form.questions([review.answers for review in reviews.values()])
        fullest = max(shown_reviews, key=lambda shown: len(shown.answers))
        layout, hidden = form.layout(), form.hidden(questions, fullest.source)
        self.batch.hidden_questions |= form.hidden_prose(questions, hidden)
        members = _members(list(reviews.values()))
        self._current |= {key: found for (key, earlier), found in reviews.items() if not earlier}
        for (key, _), found in reviews.items():
            answers = {
                name: confidential.without_full_names(answer, members[found.paper])
                for name, answer in form.in_order(found.answers).items()
            }
            if not self._is_meta(found):
                review = self._review(key, found)
                raw = RawReview(review, answers, layout, found.source, found.place, hidden=hidden)
                self.batch.raw_reviews.append(raw)
            elif not found.is_earlier:
                meta = replace(found, answers=answers)
                self._add_meta_review(key, meta, form, questions, hidden)

    def finish(self) -> None:
        contents = self._contents
        if not contents.sources:
            return
        contents.decide()
        missing = self._leave_out_hidden_papers()
        if not self._has_reviews:
            self._keep_what_serves_without_reviews()
        self._warn_of_unknown_review_types()
        signatures = self._assign_writers()
        for paper in contents.papers.values():
            paper.is_meta_review_optional = True
        contents.papers.hand_over()
        postings = (posting for posting in contents.comments if posting.paper not in missing)
        self.batch.records += as_records(self.batch, postings, signatures)

    def _hidden_without_conflicts(self) -> set[str]:
        """Return the hidden papers whose conflicts no download lists. They can't be guarded."""
        papers = self._contents.papers
        return {key for key in self._contents.hidden if "conflicts" not in papers[key].complete}

    def _leave_out_hidden_papers(self) -> set[str]:
        """Remove and names the hidden papers whose reviews no other download supplies."""
        contents = self._contents
        missing = contents.hidden - {review.paper for review in self._current.values()}
        self.batch.hidden_submissions |= missing
        for key in missing:
            contents.papers.pop(key, None)
        if missing:
            self.batch.notices.append(
                "Missing, because HotCRP hides them from whoever downloaded the files: "
                f"{', '.join(f'paper {key}' for key in sorted(missing, key=natural_order))}. "
                'To include them, add "JSON for reviewqualitycollector.org" from a chair who '
                "has no conflict with them."
            )
        return missing

    def _warn_of_unknown_review_types(self) -> None:
        papers = {
            review.paper
            for review in self._current.values()
            if not review.review_type
            if not (review.address and review.paper in self.batch.fully_assigned)
        }
        if papers:
            self.batch.notices.append(
                "HotCRP's CSV files don't mark meta-reviews, so any count as reviews (papers: "
                f'{len(papers):,}). To tell them apart, add "JSON for reviewqualitycollector.org".'
            )

    def _assign_writers(self) -> dict[tuple[str, str], str]:
        """Complete the assignments from the reviews. Returns each writer's signature."""
        contents, signatures = self._contents, {}
        for key, review in self._current.items():
            if not review.address:
                continue
            is_meta = self._is_meta(review)
            signature = AREA_CHAIR if is_meta else _signature(key, review)
            signatures[review.paper, review.address.casefold()] = signature
            # The API lists only the assignments that are open. CSV doesn't give a review's type.
            if review.paper in contents.has_assignments and review.review_type and not is_meta:
                contents.assign(review.paper, review.address, review.name, review.review_type)
        return signatures

    def _keep_what_serves_without_reviews(self) -> None:
        """Keep papers that go with other, stored or future reviews. Else report the download."""
        contents = self._contents
        is_too_early = bool(contents.has_assignments) and contents.shows_progress
        if reviewed := {raw.review.submission_id for raw in self.batch.raw_reviews}:
            if reviewed & {*contents.papers, *(posting.paper for posting in contents.comments)}:
                return
            contents.papers.clear()
        elif self.batch.is_import or self.batch.has_assignments or is_too_early:
            return
        cause = "it looks like a download from HotCRP, but one without submitted reviews"
        self.batch.unusable.append(InputError(contents.sources[0], cause, _GET_REVIEWS))

    def _merged(self, shown_reviews: Sequence[ShownReview]) -> dict[tuple[str, bool], ShownReview]:
        """Return each review by its id and its state, with the answers from all downloads."""
        ordinals = {
            (s.paper, s.address): s.ordinal for s in shown_reviews if s.address and s.ordinal
        }
        positions: Counter[tuple[str, str]] = Counter()
        reviews: dict[tuple[str, bool], ShownReview] = {}
        for found in shown_reviews:
            positions[found.source, found.paper] += 1
            found.ordinal = found.ordinal or ordinals.get((found.paper, found.address), "")
            if found.ordinal:
                key = f"{found.paper}{found.ordinal}"
            elif person := found.address or found.name:
                key = f"{found.paper}-{self.batch.label_on(found.paper, person)}"
            else:
                key = f"{found.paper}-{positions[found.source, found.paper]}"
            first = reviews.setdefault((key, found.is_earlier), found)
            _require_agreement(key, first, found)
            first.answers = found.answers | first.answers
            first.name, first.address = first.name or found.name, first.address or found.address
            first.edited = first.edited or found.edited
            first.is_meta = first.is_meta or found.is_meta
            first.review_type = first.review_type or found.review_type
        return reviews

    def _is_meta(self, found: ShownReview) -> bool:
        """Tell whether it is a meta-review. For CSV, only the list of assignments shows that."""
        paper = self._contents.papers.get(found.paper)
        chairs = paper.people.get("area_chairs", set()) if paper else set()
        return found.is_meta or found.address.casefold() in map(str.casefold, chairs)

    def _review(self, key: str, found: ShownReview) -> Review:
        person = found.address or found.name
        if not found.is_earlier:
            self._contents.papers[found.paper].describe("")
        return Review(
            id=key,
            submission_id=found.paper,
            at=self.batch.at,
            seen=self.batch.as_of,
            edited=found.edited,
            signature=_signature(key, found),
            reviewer_id=self.batch.identify(found.name, found.address) if person else None,
            before_rebuttal=found.is_earlier,
        )

    def _add_meta_review(
        self,
        key: str,
        found: ShownReview,
        form: ReviewForm,
        questions: Sequence[Question],
        hidden: frozenset[str],
    ) -> None:
        self._contents.assign_meta_reviewer(found.paper, found.address, found.name)
        answered = [question for question in questions if question.key in found.answers]
        banned = confidential.confidential_fields(self.batch.config, answered) | hidden
        verdict = ""
        if rating := likeliest_rating(answered):
            answer = found.answers[rating.key]
            verdict = form.label(rating.key, answer) or short_label(answer)
        prose = (found.answers[q.key] for q in answered if q.is_prose and q.key not in banned)
        id, text = f"{key}-meta", SECTION_BREAK.join(prose)
        meta_review = self.batch.meta_review(id, found.paper, verdict, text, found.edited)
        self.batch.records.append(meta_review)
        if concerns({q.wording: found.answers[q.key] for q in answered if is_ticked_off(q)}):
            flag = EthicsFlag(
                id=f"{key}-ethics", submission_id=found.paper, at=self.batch.at, is_raised=True
            )
            self.batch.records.append(flag)


def _signature(key: str, review: ShownReview) -> str:
    return f"Reviewer {review.ordinal or key.rpartition('-')[2]}"


def _require_agreement(key: str, first: ShownReview, other: ShownReview) -> None:
    """Raise InputError if two downloads differ on a review in more than its line breaks."""
    shared = first.answers.keys() & other.answers.keys()
    if any(first.answers[name].split() != other.answers[name].split() for name in shared):
        raise InputError(
            other.source,
            f"review {key} is also in {first.source}, {first.place}, with other answers",
            "If one file is from before the rebuttal, give it with --before. If it is just out "
            "of date, remove it.",
            other.place,
        )


def _members(reviews: Sequence[ShownReview]) -> dict[str, list[CommitteeMember]]:
    members: dict[str, list[CommitteeMember]] = defaultdict(list)
    for review in reviews:
        if len(members[review.paper]) < REVIEWS_OF_A_SUBMISSION:
            members[review.paper].append(
                CommitteeMember(Role.REVIEWER, "", review.name, review.address)
            )
    return members
