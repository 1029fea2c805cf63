"""The version of an analysis that can be published. What it shows is exact, or else withheld.

A count of 1 to 9 is withheld, and so is any figure that rests on so few cases. That alone would not
do, since a total less its other parts gives the count back. So each count remembers its cases, and
figures are released one by one, headlines first, unless one would give a small count back by
adding and subtracting. No study has to declare which of its counts add up to which. A few
withdrawals or gaps in the data reveal no outcome, so nothing else is withheld to protect them.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from ...core.predictions import Floats
from .results import (
    MIN_SUPPORT,
    Analysis,
    CaseCount,
    Cell,
    Estimate,
    LeftOutCount,
    Share,
    Study,
    StudyTable,
    Withheld,
    Year,
)

_QUOTES = "It quotes what authors wrote, so it is left out of this version."
# The variance that a small count must keep, given all that is released. It is 0 for a count that
# can be worked out, and 0.5 for each of two withheld counts that are known to add up to 2.
_LEAST_UNCERTAINTY = 0.75
_ROUNDING_ERROR = 1e-6


def for_public(analysis: Analysis) -> Analysis:
    """Return the analysis without ids, titles, quotations, or figures that describe a few cases.

    It must come straight from the studies, since a stored count has forgotten its cases.
    """
    studies = [_without_names(study) for study in analysis.studies]
    totals = [analysis.submissions, analysis.reviews]
    if _is_small(analysis.submissions):
        totals = [Withheld(), Withheld()]
    released = _released([*totals, *_headlines_first(studies)])

    def screened(cell: Cell) -> Cell:
        return cell if id(cell) in released else Withheld()

    def public(study: Study) -> Study:
        if study.result is None:
            return study
        result = study.result.with_cells(screened)
        tables = [_without_telling_labels(table) for table in result.tables]
        return replace(study, result=replace(result, tables=tables))

    submissions, reviews = map(screened, totals)
    return replace(
        analysis,
        submissions=submissions,
        reviews=reviews,
        studies=list(map(public, studies)),
        audience="public",
    )


def year_for_public(year: Year) -> Year:
    """Withhold the figures of a confidential earlier year that describe a few cases."""
    if year.is_public:
        return year

    def screened(cell: Cell) -> Cell:
        return Withheld() if _is_small(cell) or _is_small(year.submissions) else cell

    figures = {measure: screened(cell) for measure, cell in year.figures.items()}
    return Year(year.name, screened(year.submissions), screened(year.reviews), figures, True)


def _without_names(study: Study) -> Study:
    """Drop the lists and quotations, and withhold a study of so few that even a zero would tell."""
    if (result := study.result) is None:
        return study
    if result.quotes:
        return replace(study, result=None, lacks=_QUOTES)
    if _is_small(result.sample.get("submissions")):
        # Small figures stay until later, so that the rest of the report can't give them back.
        result = result.with_cells(
            lambda c: c if isinstance(c, str) or _is_small(c) else Withheld()
        )
        named = {name: Withheld() for name, c in result.figures.items() if isinstance(c, str)}
        result = replace(result, figures=result.figures | named)
    tables = [replace(t, rows=list(map(_without_telling_zeros, t.rows))) for t in result.tables]
    return replace(study, result=replace(result, tables=tables, listings=[]))


def _without_telling_zeros(row: list[Cell]) -> list[Cell]:
    """Withhold the zeros in a row of a few cases, where "none accepted" would tell of each."""
    largest = max((cell for cell in row if isinstance(cell, int)), default=0)
    return [Withheld() if cell == 0 and _is_small(largest) else cell for cell in row]


def _headlines_first(studies: Sequence[Study]) -> Iterator[Cell]:
    """Yield the cells in the order in which they are released, so those most quoted come first."""
    results = [study.result for study in studies if study.result]
    yield from (cell for result in results[:1] for cell in result.figures.values())
    of_groups = (table for result in results for table in result.tables if table.by)
    yield from (cell for table in of_groups for row in table.rows for cell in row)
    yield from (cell for result in results for cell in result.figures.values())
    yield from (cell for result in results for cell in result.sample.values())
    yield from (cell for result in results for cell in result.cells())


def _is_small(cell: Cell) -> bool:
    """Tell whether the figure itself describes a group of too few cases."""
    match cell:
        case int():
            return 0 < cell < MIN_SUPPORT
        case Share(hits, total):
            return _is_small(hits) or _is_small(total - hits)
        case Estimate():
            return cell.support < MIN_SUPPORT or any(map(_is_small, cell.reveals))
    return False


def _counts_in(cell: Cell) -> tuple[int, ...]:
    """List the counts that a reader learns from the figure."""
    match cell:
        case int():
            return (cell,)
        case Share(CaseCount() as hits, CaseCount() as total):
            return hits, CaseCount(np.setdiff1d(total.cases, hits.cases))
        case Share(hits, total):
            return hits, total
        case Estimate():
            return cell.reveals
    return ()


def _released(cells: Iterable[Cell]) -> set[int]:
    """Choose the cells to publish, preferring earlier ones, and return the `id` of each.

    Equal values won't do as keys, since two counts of 12 may be of different cases. A count that
    doesn't know its cases can't be checked, and is never released.
    """
    places: dict[bytes, int] = {}
    counts: list[CaseCount] = []
    candidates: dict[int, list[int]] = {}
    small: list[int] = []
    for cell in {id(cell): cell for cell in cells}.values():
        revealed = _counts_in(cell)
        known = [count for count in revealed if isinstance(count, CaseCount)]
        keys = [np.sort(count.cases).tobytes() for count in known]
        for key, count in zip(keys, known, strict=True):
            if places.setdefault(key, len(counts)) == len(counts):
                counts.append(count)
            if _is_small(count) and not isinstance(count, LeftOutCount):
                small.append(places[key])
        if len(known) == len(revealed) and not _is_small(cell):
            candidates[id(cell)] = [places[key] for key in keys]
    uncertainty, released = _shared_cases(counts), set()
    for cell_id, own in candidates.items():
        left = _given(uncertainty, own)
        if (left.diagonal()[small] >= _LEAST_UNCERTAINTY).all():
            uncertainty = left
            released.add(cell_id)
    return released


def _shared_cases(counts: Sequence[CaseCount]) -> Floats:
    """Count the cases that each two counts share.

    This is the covariance of the counts for a reader who is equally unsure of every case.
    """
    cases = np.concatenate([np.empty(0, np.int64), *(count.cases for count in counts)])
    rows = np.repeat(np.arange(len(counts)), [len(count.cases) for count in counts])
    distinct, columns = np.unique(cases, return_inverse=True)
    shape = len(counts), len(distinct)
    members = sparse.csr_array((np.ones(len(cases)), (rows, columns)), shape)
    shared: Floats = (members @ members.T).toarray()
    return shared


def _given(covariance: Floats, known: Iterable[int]) -> Floats:
    """Return the covariance that is left once the counts at the `known` places are published."""
    for place in known:
        if (variance := covariance[place, place]) > _ROUNDING_ERROR:
            covariance = covariance - np.outer(covariance[place], covariance[place]) / variance
    return covariance


def _without_telling_labels(table: StudyTable) -> StudyTable:
    """Join the wholly withheld rows whose labels come from the data.

    Such a label alone can tell that someone is from that country, or has that extreme score.
    """
    filled = [place for place, row in enumerate(table.rows) if any(map(_shows_cases, row))]
    if table.labels == "fixed" or len(filled) == len(table.rows):
        return table

    def joined(label: str) -> list[list[Cell]]:
        return [[label, *[Withheld()] * (len(table.columns) - 1)]]

    if not filled:
        return replace(table, rows=joined("All"))
    if table.labels == "names":
        return replace(table, rows=[table.rows[place] for place in filled] + joined("The rest"))
    first, end = filled[0], filled[-1] + 1
    before = joined("Lower") if first else []
    after = joined("Higher") if end < len(table.rows) else []
    return replace(table, rows=before + table.rows[first:end] + after)


def _shows_cases(cell: Cell) -> bool:
    return isinstance(cell, int | Share | Estimate) and cell != 0
