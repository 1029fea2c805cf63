"""Versions of an analysis in which no submission or person can be told apart.

Hiding small counts is not enough, since totals and shares give them back by subtraction. So counts
under ten are withheld, zero included, and all others are rounded to tens. Shares are computed from
the rounded counts, and estimates keep too few digits to betray the count that they were divided by.
"""

from collections.abc import Collection
from dataclasses import replace
from math import ceil, floor, log10
from typing import assert_never

from .results import Analysis, Listing, Study, Table
from .values import MIN_SUPPORT, Cell, Estimate, Share, Withheld, as_estimate

_QUOTES = "It quotes what authors wrote, so it is left out of this version."


def for_public(analysis: Analysis) -> Analysis:
    """Safe to publish: no ids, titles or quotations, and no cell under ten."""
    return replace(_blurred(analysis, hidden=None), audience="public")


def for_reader(analysis: Analysis, hidden: Collection[str]) -> Analysis:
    """For a program chair who may not see the submissions whose ids are in `hidden`."""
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
            return _tens(cell) if cell >= MIN_SUPPORT else Withheld(is_count=True)
        case Share():
            return _safe_share(cell)
        case Estimate():
            return _coarse(cell) if cell.support >= MIN_SUPPORT else Withheld(is_count=False)
        case str() | Withheld() | None:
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
