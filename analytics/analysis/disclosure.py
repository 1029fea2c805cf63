"""Versions of an analysis in which no submission or person can be told apart.

Hiding small counts is not enough, since totals and shares give them back by subtraction. So counts
under ten are withheld, zero included, and the others are rounded to tens. Shares are computed from
the rounded counts, or given as a range where that would mislead. Estimates keep too few digits to
betray the count that they were divided by.

Only a public version's headline counts stay exact, where no difference between them is small.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import combinations
from math import ceil, floor, log10
from typing import assert_never

from ..studies.common.results import Analysis, Listing, Result, Study, Table
from ..studies.common.values import (
    MIN_SUPPORT,
    Between,
    Cell,
    Estimate,
    Rounded,
    Share,
    Withheld,
    as_estimate,
)
from ..studies.common.years import Year

_QUOTES = "It quotes what authors wrote, so it is left out of this version."
_MOVES = ("increase", "decrease", "keep")
_SIDES = ("toward", "away")
_FUNNEL = ("submitted", "reviewed", "accepted")
# From these sizes on, rounding moves a share by at most 2.5 points, and by a sixth of itself.
_STEADY_TOTAL, _STEADY_PART = 200, 30


def for_public(analysis: Analysis) -> Analysis:
    """Safe to publish: no ids, titles or quotations, and no cell under ten."""
    public = _with_exact_headlines(_blurred(analysis, hidden=None), analysis)
    return replace(public, audience="public")


def for_reader(analysis: Analysis, hidden: Collection[str]) -> Analysis:
    """For a program chair who may not see the submissions whose ids are in `hidden`.

    No count stays exact, since they could subtract all that they do see.
    """
    if not hidden:
        return analysis
    return replace(_blurred(analysis, frozenset(hidden)), audience="conflicted")


def year_for_public(year: Year) -> Year:
    """An earlier year that is set beside a public analysis gets the same protection."""
    if year.is_public:
        return year
    figures = {measure: _safe_cell(cell) for measure, cell in year.figures.items()}
    return Year(year.name, _safe_cell(year.submissions), _safe_cell(year.reviews), figures, True)


def _blurred(analysis: Analysis, hidden: frozenset[str] | None) -> Analysis:
    """None hides every submission."""
    return replace(
        analysis,
        submissions=_safe_cell(analysis.submissions),
        reviews=_safe_cell(analysis.reviews),
        studies=[_safe_study(study, hidden) for study in analysis.studies],
    )


def _with_exact_headlines(public: Analysis, exact: Analysis) -> Analysis:
    # With so few submissions, even a large count of reviews tells of each of them.
    if isinstance(public.submissions, Withheld):
        return public
    results = {study.key: study.result for study in exact.studies if study.result}
    changes, conformity = results.get("score_changes"), results.get("conformity")
    restored: dict[str, tuple[Result, Sequence[str]]] = {}
    submissions: Cell = public.submissions
    reviews = public.reviews
    if (funnel := results.get("funnel")) and _has_large_steps(funnel):
        restored["funnel"] = funnel, (*_FUNNEL, "acceptance_rate")
        submissions = exact.submissions
    if not changes or _are_large(changes, _MOVES, out_of=exact.reviews):
        submissions = _exact_cell(exact.submissions, submissions)
        reviews = _exact_cell(exact.reviews, reviews)
        if changes:
            shares = ("increase_share", "decrease_share")
            restored["score_changes"] = changes, (*_MOVES, "unknown", *shares)
            moved = sum(_counts(changes, ("increase", "decrease")))
            if conformity and _are_large(conformity, _SIDES, out_of=moved):
                restored["conformity"] = conformity, (*_SIDES, "toward_share")
    return replace(
        public,
        submissions=submissions,
        reviews=reviews,
        studies=[
            _with_exact(study, *restored[study.key]) if study.key in restored else study
            for study in public.studies
        ],
    )


def _counts(result: Result, names: Sequence[str]) -> list[int]:
    """One that is already rounded or withheld counts as 0, and so is never large."""
    return [cell if isinstance(cell := result.figures[name], int) else 0 for name in names]


def _are_large(result: Result, names: Sequence[str], out_of: Cell) -> bool:
    """Each count is, and so is the rest of their total. An empty rest describes nobody."""
    counts = _counts(result, names)
    if not isinstance(out_of, int) or min(counts) < MIN_SUPPORT:
        return False
    return not 0 < out_of - sum(counts) < MIN_SUPPORT


def _has_large_steps(funnel: Result) -> bool:
    """Each stage is large, and loses either many submissions or none."""
    counts = _counts(funnel, [name for name in _FUNNEL if name in funnel.figures])
    steps = (abs(more - fewer) for more, fewer in combinations(counts, 2))
    return min(counts) >= MIN_SUPPORT and not any(0 < step < MIN_SUPPORT for step in steps)


def _with_exact(study: Study, exact: Result, names: Sequence[str]) -> Study:
    """Restores the figures `names`, and the rows of the study's own table that repeat them."""
    assert study.result
    figures = {n: _with_plain_interval(exact.figures[n]) for n in names if n in exact.figures}
    counts = [cell for cell in figures.values() if isinstance(cell, int)]
    tables = [
        _exact_table(original, table, counts) if table.name == study.key else table
        for original, table in zip(exact.tables, study.result.tables, strict=True)
    ]
    result = replace(study.result, figures=study.result.figures | figures, tables=tables)
    if study.key == "funnel":
        result = replace(result, sample=exact.sample)
    return replace(study, result=result)


def _exact_table(exact: Table, safe: Table, counts: Collection[int]) -> Table:
    rows = [
        list(map(_exact_cell, row, blurred)) if row[1] in counts else blurred
        for row, blurred in zip(exact.rows, safe.rows, strict=True)
    ]
    return replace(safe, rows=rows)


def _exact_cell(exact: Cell, safe: Cell) -> Cell:
    is_restored = isinstance(exact, int | Share) and not isinstance(safe, Withheld)
    return _with_plain_interval(exact) if is_restored else safe


def _with_plain_interval(cell: Cell) -> Cell:
    """A share's exact design effect would tell how many submissions had several changes."""
    if isinstance(cell, Share):
        return replace(cell, design_effect=round(cell.design_effect, 1)).estimate()
    return cell


def _safe_study(study: Study, hidden: frozenset[str] | None) -> Study:
    if study.result is None:
        return study
    if study.result.quotes:
        return replace(study, result=None, lacks=_QUOTES)
    result = study.result.with_cells(_safe_cell)
    listings = [] if hidden is None else [_without(each, hidden) for each in result.listings]
    tables = [_without_telling_labels(table) for table in result.tables]
    return replace(study, result=replace(result, tables=tables, listings=listings))


def _without(listing: Listing, hidden: frozenset[str]) -> Listing:
    return replace(listing, rows=[row for row in listing.rows if row[0] not in hidden])


def _without_telling_labels(table: Table) -> Table:
    """A label alone can tell that someone is from that country, or has that extreme score.

    Such rows are joined in one that says so. Any other row stays, with its cells withheld.
    """
    filled = [place for place, row in enumerate(table.rows) if any(map(as_estimate, row))]
    if table.labels == "fixed" or len(filled) == len(table.rows):
        return table

    def joined(label: str) -> list[list[Cell]]:
        return [[label, *[Withheld(is_count=False)] * (len(table.columns) - 1)]]

    if not filled:
        return replace(table, rows=joined("All"))
    if table.labels == "names":
        return replace(table, rows=[table.rows[place] for place in filled] + joined("Smaller ones"))
    first, end = filled[0], filled[-1] + 1
    before = joined("Lower") if first else []
    after = joined("Higher") if end < len(table.rows) else []
    return replace(table, rows=before + table.rows[first:end] + after)


def _safe_cell(cell: Cell) -> Cell:
    match cell:
        case int():
            return Rounded(_tens(cell)) if cell >= MIN_SUPPORT else Withheld(is_count=True)
        case Share():
            return _safe_share(cell)
        case Estimate():
            return _coarse(cell) if cell.support >= MIN_SUPPORT else Withheld(is_count=False)
        case str() | Rounded() | Between() | Withheld() | None:
            return cell
    assert_never(cell)


def _tens(count: int) -> int:
    return (count + 5) // 10 * 10


def _safe_share(share: Share) -> Estimate | Between | Withheld:
    misses = share.total - share.hits
    if min(share.hits, misses) < MIN_SUPPORT:
        return Withheld(is_count=False)
    hits = _tens(share.hits)
    total, inflation = hits + _tens(misses), round(share.design_effect, 1)
    # The interval also allows for the rounding, which moves a small count by up to a third.
    low, high = (Share(hits + slack, total, inflation).estimate() for slack in (-5, 5))
    support = min(hits, total - hits)
    if total < _STEADY_TOTAL or support < _STEADY_PART:
        return Between(low.low or 0, high.high or 1)
    return Estimate(hits / total, support, low.low, high.high, percent=True)


def _coarse(estimate: Estimate) -> Estimate:
    """Rounded to the first digit of its uncertainty, or without one to two digits of its own."""
    low, high = estimate.low, estimate.high
    reach = abs(estimate.value) / 10 if low is None or high is None else (high - low) / 2
    digits = -floor(log10(max(reach, 0.001)))
    return replace(
        estimate,
        value=round(estimate.value, digits),
        support=_tens(estimate.support),
        low=None if low is None else round(low, digits),
        high=None if high is None else round(high, digits),
        p=None if estimate.p is None else _rounded_up(estimate.p),
    )


def _rounded_up(p: float) -> float:
    """To one digit, since more would undo the estimate's rounding. Upwards keeps the verdict."""
    unit = 10.0 ** floor(log10(max(p, 1e-4)))
    return round(max(ceil(p / unit), 1) * unit, 4)
