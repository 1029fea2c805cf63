"""Puts HotCRP's downloads together, so that a review counts once however many of them hold it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ....core.assembly import natural_order
from ....core.errors import InputError
from ....core.records import (
    AREA_CHAIR,
    SECTION_BREAK,
    AnyRecord,
    Comment,
    EthicsFlag,
    Platform,
    Role,
)
from .. import confidential
from ..batch import FormLayout, ImportBatch, RawReview
from ..files.sources import Format, Source
from ..files.tables import Table
from ..format_reader import FormatReader, Items
from ..forms.detection import likeliest_rating
from ..forms.questions import Question, concerns, is_ticked_off
from ..forms.reviews import collect_questions
from ..forms.wording import short_label
from ..people import CommitteeMember
from . import downloads
from .contents import DownloadContents, ShownReview
from .form import ReviewForm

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
        self._contents = DownloadContents(self.papers)
        self._layout: FormLayout | None = None
        """That of the reviews which are in the batch, if there are any."""
        self._current: dict[str, ShownReview] = {}
        """The reviews and meta-reviews as they now stand, by id."""
        self._meta_records: list[AnyRecord] = []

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
        batch, contents = self.batch, self._contents
        batch.raw_reviews = [raw for raw in batch.raw_reviews if raw.layout is not self._layout]
        self._layout, self._current, self._meta_records = None, {}, []
        # The service may show a hidden paper only if some download lists its conflicts.
        hidden = contents.hidden if batch.is_import else ()
        unguarded = {key for key in hidden if "conflicts" not in self.papers[key].complete}
        if shown := [found for found in contents.shown_reviews if found.paper not in unguarded]:
            self._add_reviews(shown)

    def _add_reviews(self, shown: Sequence[ShownReview]) -> None:
        batch = self.batch
        form = ReviewForm(batch, self._contents.form, (found.answers for found in shown))
        reviews = self._merged([replace(s, answers=form.by_key(s.answers)) for s in shown])
        layout = self._layout = form.layout()
        questions = collect_questions(layout, (found.answers for found in reviews.values()))
        hidden = form.withhold(questions, max(shown, key=lambda found: len(found.answers)).source)
        for found in reviews.values():
            batch.committees[found.paper].add(found.writer)
        for (key, earlier), found in reviews.items():
            writer, answers = found.writer, form.in_order(found.answers)
            if not earlier:
                self._current[key] = found
            if not self._is_meta(found):
                pseudonym = batch.identify(writer.name, writer.address) if writer.identity else None
                review = batch.review(found.paper, _label(key, found), earlier, pseudonym)
                review = replace(review, id=key, edited=found.edited)
                raw = RawReview(review, answers, layout, found.source, found.place, hidden=hidden)
                batch.raw_reviews.append(raw)
            elif not earlier:
                answered = [question for question in questions if question.key in answers]
                self._meta_records += self._meta_review(key, found, form, answered, hidden)

    def finish(self) -> None:
        contents = self._contents
        if not contents.sources:
            return
        contents.decide()
        missing = self._leave_out_hidden_papers()
        if self._layout is None:
            self._keep_what_serves_without_reviews()
        self._warn_of_unknown_review_types()
        self._assign_writers()
        for paper in self.papers.values():
            paper.is_meta_review_optional = True
        super().finish()
        self.batch.records += self._meta_records
        self.batch.records += (c for c in self._comments() if c.submission_id not in missing)

    def _leave_out_hidden_papers(self) -> set[str]:
        """Remove and name the hidden papers whose reviews no other download supplies."""
        missing = self._contents.hidden - {review.paper for review in self._current.values()}
        self.batch.hidden_submissions |= missing
        for key in missing:
            self.papers.pop(key, None)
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
            if not (review.writer.address and review.paper in self.batch.fully_assigned)
        }
        if papers:
            self.batch.notices.append(
                "HotCRP's CSV files don't mark meta-reviews, so any count as reviews (papers: "
                f'{len(papers):,}). To tell them apart, add "JSON for reviewqualitycollector.org".'
            )

    def _assign_writers(self) -> None:
        """Complete the assignments from the reviews. The API lists only those that are open."""
        for review in self._current.values():
            is_listed = bool(self.papers[review.paper].reviewers)
            if self._is_meta(review):
                self._contents.assign(review.paper, review.writer, "meta")
            elif is_listed and review.review_type:
                self._contents.assign(review.paper, review.writer, review.review_type)

    def _comments(self) -> Iterator[Comment]:
        """Yield the responses and the comments. A reviewer's are signed like their review."""
        signatures = {
            (review.paper, review.writer.address.casefold()): (
                AREA_CHAIR if self._is_meta(review) else f"Reviewer {_label(key, review)}"
            )
            for key, review in self._current.items()
            if review.writer.address
        }
        for comment, address in self._contents.comments.values():
            if comment.role is not Role.AUTHOR:
                signature = signatures.get((comment.submission_id, address.casefold()), "")
                role = Role.CHAIR if signature in ("", AREA_CHAIR) else Role.REVIEWER
                text = self.batch.committees[comment.submission_id].without_full_names(comment.text)
                comment = replace(comment, role=role, signature=signature, text=text)
            yield comment

    def _keep_what_serves_without_reviews(self) -> None:
        """Keep papers that go with other, stored or future reviews. Else report the download."""
        contents = self._contents
        is_too_early = contents.shows_progress and any(p.reviewers for p in self.papers.values())
        if reviewed := {raw.review.submission_id for raw in self.batch.raw_reviews}:
            commented = (comment.submission_id for comment, _ in contents.comments.values())
            if reviewed & {*self.papers, *commented}:
                return
            self.papers.clear()
        elif self.batch.is_import or self.batch.has_assignments or is_too_early:
            return
        cause = "it looks like a download from HotCRP, but one without submitted reviews"
        self.batch.unusable.append(InputError(contents.sources[0], cause, _GET_REVIEWS))

    def _merged(self, shown: Sequence[ShownReview]) -> dict[tuple[str, bool], ShownReview]:
        """Return each review by its id and its state, with the answers from all downloads."""
        ordinals = {(s.paper, s.writer.address): s.ordinal for s in shown if s.ordinal}
        positions: Counter[tuple[str, str]] = Counter()
        reviews: dict[tuple[str, bool], ShownReview] = {}
        for found in shown:
            paper, writer = found.paper, found.writer
            positions[found.source, paper] += 1
            if writer.address and not found.ordinal:
                found.ordinal = ordinals.get((paper, writer.address), "")
            if found.ordinal:
                key = f"{paper}{found.ordinal}"
            elif writer.identity:
                key = f"{paper}-{self.batch.label_on(paper, writer.identity)}"
            else:
                key = f"{paper}-{positions[found.source, paper]}"
            first = reviews.setdefault((key, found.is_earlier), found)
            _require_agreement(key, first, found)
            name, address = first.writer.name or writer.name, first.writer.address or writer.address
            first.writer = CommitteeMember(name, address)
            first.answers = found.answers | first.answers
            first.edited = first.edited or found.edited
            first.review_type = first.review_type or found.review_type
        return reviews

    def _is_meta(self, found: ShownReview) -> bool:
        """Tell whether it is a meta-review. For CSV, only the list of assignments shows that."""
        paper = self.papers.get(found.paper)
        chairs = map(str.casefold, paper.people.get("area_chairs", ()) if paper else ())
        return found.review_type == "meta" or found.writer.address.casefold() in chairs

    def _meta_review(
        self,
        key: str,
        found: ShownReview,
        form: ReviewForm,
        answered: Sequence[Question],
        hidden: frozenset[str],
    ) -> Iterator[AnyRecord]:
        """Yield a meta-review, which is written on the review form, and any ethics flag in it."""
        batch, paper, answers = self.batch, found.paper, found.answers
        banned = confidential.confidential_fields(batch.config, answered) | hidden
        verdict = ""
        if rating := likeliest_rating(answered):
            verdict = form.label(rating.key, answers[rating.key]) or short_label(
                answers[rating.key]
            )
        prose = (answers[q.key] for q in answered if q.is_prose and q.key not in banned)
        text = batch.committees[paper].without_full_names(SECTION_BREAK.join(prose))
        yield batch.meta_review(f"{key}-meta", paper, verdict, text, found.edited)
        if concerns({q.wording: answers[q.key] for q in answered if is_ticked_off(q)}):
            yield EthicsFlag(id=f"{key}-ethics", submission_id=paper, at=batch.at, is_raised=True)


def _label(key: str, review: ShownReview) -> str:
    return review.ordinal or key.rpartition("-")[2]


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
