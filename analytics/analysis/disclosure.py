"""Versions of an analysis in which no submission or person can be told apart.

Hiding small counts is not enough, since totals and shares give them back by subtraction. So counts
under ten are withheld, zero included, and the others are rounded to tens. Shares are computed from
the rounded counts, and estimates keep too few digits to betray the count that they were divided by.

Only a public version's headline counts stay exact, where no difference between them is small.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from math import ceil, floor, log10
from typing import assert_never

from ..studies.common.results import Analysis, Listing, Result, Study, Table
from ..studies.common.values import (
    MIN_SUPPORT,
    Cell,
    Estimate,
    Rounded,
    Share,
    Withheld,
    as_estimate,
)

_QUOTES = "It quotes what authors wrote, so it is left out of this version."
_MOVES = ("increase", "decrease", "keep")
_SIDES = ("toward", "away")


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
    if changes and not _are_large(changes, _MOVES, out_of=exact.reviews):
        return public
    restored: dict[str, tuple[Result, Sequence[str]]] = {}
    if changes:
        restored["score_changes"] = changes, (*_MOVES, "unknown")
        moved = sum(_counts(changes, ("increase", "decrease")))
        if conformity and _are_large(conformity, _SIDES, out_of=moved):
            restored["conformity"] = conformity, (*_SIDES, "toward_share")
    return replace(
        public,
        submissions=_exact_cell(exact.submissions, public.submissions),
        reviews=_exact_cell(exact.reviews, public.reviews),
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


def _with_exact(study: Study, exact: Result, names: Sequence[str]) -> Study:
    """Restores the figures `names`, and the study's own table, which only repeats them."""
    assert study.result
    figures = {name: _with_plain_interval(exact.figures[name]) for name in names}
    tables = [
        _exact_table(original, table) if table.name == study.key else table
        for original, table in zip(exact.tables, study.result.tables, strict=True)
    ]
    result = replace(study.result, figures=study.result.figures | figures, tables=tables)
    return replace(study, result=result)


def _exact_table(exact: Table, safe: Table) -> Table:
    rows = [list(map(_exact_cell, *pair)) for pair in zip(exact.rows, safe.rows, strict=True)]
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
    tables = [_without_empty_rows(table) for table in result.tables]
    return replace(study, result=replace(result, tables=tables, listings=listings))


def _without(listing: Listing, hidden: frozenset[str]) -> Listing:
    return replace(listing, rows=[row for row in listing.rows if row[0] not in hidden])


def _without_empty_rows(table: Table) -> Table:
    """A label alone would tell that someone is from that country, or gave that extreme score."""
    filled = [place for place, row in enumerate(table.rows) if any(map(as_estimate, row))]
    if filled and table.chart and table.chart.kind != "dots":
        # These rows are the steps of an axis, which must not close up around a gap.
        return replace(table, rows=table.rows[filled[0] : filled[-1] + 1])
    return replace(table, rows=[table.rows[place] for place in filled])


def _safe_cell(cell: Cell) -> Cell:
    match cell:
        case int():
            return Rounded(_tens(cell)) if cell >= MIN_SUPPORT else Withheld(is_count=True)
        case Share():
            return _safe_share(cell)
        case Estimate():
            return _coarse(cell) if cell.support >= MIN_SUPPORT else Withheld(is_count=False)
        case str() | Rounded() | Withheld() | None:
            return cell
    assert_never(cell)


def _tens(count: int) -> int:
    return (count + 5) // 10 * 10


def _safe_share(share: Share) -> Estimate | Withheld:
    misses = share.total - share.hits
    if min(share.hits, misses) < MIN_SUPPORT:
        return Withheld(is_count=False)
    hits = _tens(share.hits)
    total, inflation = hits + _tens(misses), round(share.design_effect, 1)
    # The interval also allows for the rounding, which moves a small count by up to a third.
    low, high = (Share(hits + slack, total, inflation).estimate() for slack in (-5, 5))
    return Estimate(hits / total, min(hits, total - hits), low.low, high.high, percent=True)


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
