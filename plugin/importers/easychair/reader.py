"""Turns EasyChair's tables into records, once all of them have been read.

EasyChair joins a review's fields under headings such as (SUMMARY). Reviewers write capitals in
brackets too, so the headings are learnt from all the texts together.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from ....core.errors import InputError
from ....core.records import SECTION_BREAK, Platform
from .. import confidential
from ..batch import FormLayout, ImportBatch, RawReview
from ..decisions import NO_DECISION
from ..files.cells import column_key, is_blank, plain_words, read_count, read_id, read_time
from ..files.tables import Row, Table, TableRow
from ..format_reader import FormatReader
from ..forms import wording
from ..forms.wording import is_for_authors
from ..papers import conflict_lines
from .tables import MARKS, SUBMISSION, EasyChairTable, ProgramCommittee, recognise

_ID_COLUMNS = {EasyChairTable.COMMITTEE: ("#",), EasyChairTable.SUBMISSIONS: (*SUBMISSION, "#")}
_YES = ("yes", "true", "1", "✔")
_GET_REVIEWS = (
    "In EasyChair, choose Administration > Conference data download > CSV, and give the whole "
    "zip, with review.csv in it."
)
_SCORE = re.compile(r"(.+?):\s*+([-+−]?\d.*|[^:]*)")


class EasyChair(FormatReader):
    """Reads EasyChair's tables. They refer to each other, so rows wait until all are read."""

    marks = MARKS
    platform = Platform.EASYCHAIR

    def __init__(self, batch: ImportBatch) -> None:
        super().__init__(batch)
        self._committee = ProgramCommittee(self.papers)
        self._rows: dict[EasyChairTable, list[Row]] = defaultdict(list)
        self._earlier_reviews: list[Row] = []
        self._sources: dict[EasyChairTable, str] = {}

    def add_table(self, table: Table, earlier: bool) -> bool:
        recognised = recognise(table)
        if recognised is None:
            return False
        kind, table = recognised
        if earlier and kind is not EasyChairTable.REVIEWS:
            return True
        self._sources[kind] = table.source.name
        table.refuse_doubles(*SUBMISSION, "text", "scores", "decision")
        keys, rows = _ID_COLUMNS.get(kind, SUBMISSION), self._rows[kind]
        if earlier:
            self._earlier_reviews += table.lines(keys, self.batch.problems)
        elif kind in (EasyChairTable.AUTHORS, EasyChairTable.CONFLICTS, EasyChairTable.BIDS):
            rows += conflict_lines(self.batch, table, keys)
        else:
            rows += table.lines(keys, self.batch.problems)
        return True

    def flush(self) -> None:
        for number, line in self._rows.pop(EasyChairTable.COMMITTEE, []):
            self._committee.add_member(number, line)
        for key, line in self._rows.pop(EasyChairTable.SUBMISSIONS, []):
            self._add_submission(key, line)
        self._add_reviews(self._rows.pop(EasyChairTable.REVIEWS, []), earlier=False)
        self._add_reviews(self._earlier_reviews, earlier=True)
        self._earlier_reviews = []

    def finish(self) -> None:
        has_assignments = self.batch.has_assignments or EasyChairTable.ASSIGNMENTS in self._sources
        is_enough = self.batch.raw_reviews or self.batch.is_import or has_assignments
        if self._sources and not is_enough:
            source = self._sources.get(EasyChairTable.SUBMISSIONS) or min(self._sources.values())
            cause = "it is part of an export from EasyChair, but one without reviews"
            self.batch.unusable.append(InputError(source, cause, _GET_REVIEWS))
        self._add_meta_reviews(self._rows[EasyChairTable.META_REVIEWS])
        for paper, line in self._rows[EasyChairTable.AUTHORS]:
            self._committee.add_author(paper, line)
        for paper, line in self._rows[EasyChairTable.CONFLICTS]:
            self._committee.add_conflict(paper, line)
        for paper, line in self._rows[EasyChairTable.BIDS]:
            if plain_words(line.get("bid")) == "conflict":
                self._committee.add_conflict(paper, line)
        for paper, line in self._rows[EasyChairTable.ASSIGNMENTS]:
            self._committee.add_assignment(paper, line)
        super().finish()

    def _add_submission(self, key: str, line: TableRow) -> None:
        paper = self.papers[key]
        paper.describe(line.get("title"), line.get("abstract"))
        paper.track = line.get("trackname")
        paper.is_deleted = line.get("deleted").casefold() in _YES
        if paper.is_deleted:
            self.batch.left_out["deleted submissions, with their reviews"] += 1
        elif "decision" in line.columns:
            self.papers.decide(key, line.get("decision") or NO_DECISION, line.source, line.place)

    def _add_reviews(self, rows: Sequence[Row], earlier: bool) -> None:
        """Add the reviews track by track, since each track has a form of its own."""
        tracks: dict[str, list[Row]] = defaultdict(list)
        for key, line in rows:
            paper = self.papers.get(key) if earlier else self.papers[key]
            if not paper or not paper.is_deleted:
                tracks[paper.track if paper else ""].append((key, line))
        for track, own in tracks.items():
            confidential.add_reviews(self.batch, list(self._raw_reviews(own, track, earlier)))

    def _raw_reviews(self, rows: Sequence[Row], track: str, earlier: bool) -> Iterator[RawReview]:
        latest = list(_latest_versions(rows))
        scores = [_scores(line) for _, _, line in latest]
        score_names = dict.fromkeys(name for own in scores for name in own)
        texts = _texts([line for _, _, line in latest], set(map(column_key, score_names)))
        text_names = dict.fromkeys(name for own in texts for name in own)
        wordings = tuple((name, name) for name in (*text_names, *score_names))
        layout = FormLayout(track, wordings, choices=frozenset(score_names))
        # No setting brings back what the form itself calls confidential.
        hidden = frozenset(n for n in text_names if wording.CONFIDENTIAL.search(plain_words(n)))
        for (paper, label, line), text, score in zip(latest, texts, scores, strict=True):
            writer, time = self._committee.add_reviewer(paper, line), _written_at(line)
            review = self.batch.review(paper, label, earlier, writer)
            # A row is dated by its own version, which for a revised review is not the first.
            review = replace(review, created=time if _version(line) <= 1 else None, edited=time)
            yield RawReview(review, text | score, layout, line.source, line.place, hidden=hidden)

    def _add_meta_reviews(self, rows: Sequence[Row]) -> None:
        """Add the meta-reviews. The column "PC-only part" is never read."""
        batch, texts = self.batch, split_texts([line.get("text") for _, line in rows])
        writers = [self._committee.add_meta_reviewer(paper, line) for paper, line in rows]
        for (paper, line), fields, writer in zip(rows, texts, writers, strict=True):
            text = SECTION_BREAK.join(t for n, t in fields.items() if wording.is_for_authors(n))
            meta_review = batch.meta_review(
                id=f"{paper}-meta-{batch.label_on(paper, writer.name)}",
                paper=paper,
                recommendation=line.get("recommendation"),
                text=batch.committees[paper].without_names(text),
                created=_written_at(line),
            )
            batch.records.append(meta_review)


def _written_at(line: TableRow) -> datetime | None:
    """Return a row's time, or None if it has none or a spreadsheet has made it ambiguous."""
    clock = line.get("time")
    try:
        day = read_time(line.get("date"))
        # A workbook may give the time as a fraction of a day, which is not used.
        return read_time(f"{day.date()} {clock}") if ":" in clock else day
    except ValueError:
        return None


def _version(line: TableRow) -> int:
    return read_count(line.get("version")) or 0


def _latest_versions(rows: Sequence[Row]) -> Iterator[tuple[str, str, TableRow]]:
    """Yield each review's paper, its number and its latest row. `#` changes with each revision."""
    reviews: dict[tuple[str, str], list[TableRow]] = defaultdict(list)
    members: dict[tuple[str, str], str] = {}
    for paper, line in rows:
        member = read_id(line.get("member"))
        label = read_id(line.get("number", "#", "reviewid")) or member
        if members.setdefault((paper, label), member) != member:
            label = f"{label}.{member}"
        reviews[paper, label].append(line)
    for (paper, label), lines in reviews.items():
        latest = max(map(_version, lines))
        yield from ((paper, label, line) for line in lines if _version(line) == latest)


def _scores(line: TableRow) -> dict[str, str]:
    """Return a row's scores by name. The total stands in if there is no overall score."""
    matches = (_SCORE.fullmatch(part.strip()) for part in line.get("scores").split("\n"))
    scores = {match[1].strip(): match[2] for match in matches if match}
    if not any(wording.OVERALL.search(plain_words(name)) for name in scores):
        scores["Total score"] = line.get("totalscore", "rating")
    return {name: answer for name, answer in scores.items() if not is_blank(answer)}


def _texts(lines: Sequence[TableRow], scores: set[str]) -> list[dict[str, str]]:
    """Return each row's text fields by name, renaming those that share a name with a score."""
    return [
        {
            f"Reasons for the {name.lower()}" if column_key(name) in scores else name: text
            for name, text in fields.items()
        }
        for fields in split_texts([line.get("text") for line in lines])
    ]


_UNHEADED = "Review"
"""The name of whatever comes before the first heading."""

_CANDIDATE = re.compile(
    r"\((?P<name>[^\W_](?:[^()a-z\n]|\([^()a-z\n]{1,100}\)){2,300})\)"
    # EasyChair's own name for the field ends the public part however it is written.
    r"|\(?(?P<default>(?i:confidential\s+remarks\s+for\s+the\s+program(?:me)?\s+committee))[):]?"
)
_WORD = re.compile(r"[^\W\d_]{4}|\bPC\b")
_LIST_MARK = re.compile(r"[IVX]+|(?:VERY )?(?:MINOR|MAJOR|IMPORTANT|OPTIONAL|TYPOS?|NIT)\W*\d*")
_SHARE_OF_A_FORM_FIELD = 0.25


def split_texts(texts: Sequence[str]) -> list[dict[str, str]]:
    """Split each text at its headings, and return its fields by name."""
    candidates = [list(_candidates(text)) for text in texts]
    counts = Counter(name for found in candidates for name in set(map(_name, found)))
    starts = [match for found in candidates for match in found if _starts_a_line(match)]
    headings = set(map(_name, starts))
    is_run_on = bool(starts) and not any(match.start() for match in starts)

    def is_heading(match: re.Match[str]) -> bool:
        name = _name(match)
        if _starts_a_line(match) or wording.is_confidential(name):
            return True
        is_usual = counts[name] > max(1, _SHARE_OF_A_FORM_FIELD * len(texts))
        return is_run_on and (name in headings or " " in name or is_usual or is_for_authors(name))

    def is_on_the_form(name: str) -> bool:
        is_later = wording.AFTER_REBUTTAL.search(plain_words(name)) is not None
        return counts[name] > 1 or len(texts) == 1 or is_later

    fields = []
    for text, found in zip(texts, candidates, strict=True):
        parts: dict[str, str] = {}
        name, start = _UNHEADED, 0
        for match in filter(is_heading, found):
            following = _name(match)
            # A reviewer's own subheading must not end their confidential remarks.
            is_own = following in parts or not is_on_the_form(following)
            if not is_for_authors(name) and is_for_authors(following) and is_own:
                continue
            parts[name] = f"{parts.get(name, '')}\n{text[start : match.start()]}".strip()
            name, start = following, match.end()
        parts[name] = f"{parts.get(name, '')}\n{text[start:]}".strip()
        fields.append({name: part for name, part in parts.items() if not is_blank(part)})
    return fields


def has_headings(texts: Sequence[str]) -> bool:
    """Tell whether the texts have EasyChair's headings, and so were copied from there."""
    found = [match for text in texts for match in _candidates(text)]
    opening = sum(match.start() == 0 for match in found)
    return 2 * opening > len(texts) or any(
        wording.CONFIDENTIAL.search(plain_words(_name(match))) for match in found
    )


def _candidates(text: str) -> Iterator[re.Match[str]]:
    for match in _CANDIDATE.finditer(text):
        if match["default"] or (
            _WORD.search(match["name"]) and not _LIST_MARK.fullmatch(match["name"])
        ):
            yield match


def _name(match: re.Match[str]) -> str:
    name = " ".join((match["name"] or match["default"]).split()).capitalize()
    return re.sub(r"\bpc\b", "PC", name, flags=re.IGNORECASE)


def _starts_a_line(match: re.Match[str]) -> bool:
    before = match.string[max(0, match.start() - 20) : match.start()].rstrip(" \t")
    return before[-1:] in ("", "\n")
