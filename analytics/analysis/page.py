"""The analysis as one page. It doesn't need pandas, so the web process can render it."""

from dataclasses import dataclass, replace

from ..reports.pages import Links
from ..studies.common.results import Analysis, Result, Study, Table
from ..studies.common.values import Cell, Estimate, as_estimate
from ..templating import render
from .charts import draw
from .statements import Statement, in_sentence, in_table, opening, statements


@dataclass(frozen=True, slots=True)
class _Section:
    study: Study
    result: Result
    statements: list[Statement]
    tables: list[tuple[Table, list[str]]]
    """Each without its empty columns, and their names."""


def render_page(
    analysis: Analysis, links: Links | None = None, template: str = "analysis.html", **extra: object
) -> str:
    """With `links` the page links its styles, as a strict policy demands, or else holds them."""
    sections = [_section(s, s.result) for s in analysis.studies if s.result]
    lacking: dict[str, list[Study]] = {}
    for study in analysis.studies:
        if study.result is None:
            lacking.setdefault(study.lacks, []).append(study)
    return render(
        template,
        analysis=analysis,
        opening=opening(analysis),
        sections=sections,
        lacking=lacking,
        links=links,
        draw=draw,
        in_table=in_table,
        in_sentence=in_sentence,
        is_clear=_is_clear,
        **extra,
    )


def _section(study: Study, result: Result) -> _Section:
    tables = [t for t in result.tables if any(as_estimate(cell) for row in t.rows for cell in row)]
    return _Section(study, result, statements(result), list(map(_trimmed, tables)))


def _trimmed(table: Table) -> tuple[Table, list[str]]:
    places = range(len(table.columns))
    kept = [place for place in places if any(row[place] is not None for row in table.rows)]
    trimmed = replace(
        table,
        columns=[table.columns[place] for place in kept],
        rows=[[row[place] for place in kept] for row in table.rows],
    )
    return trimmed, [table.columns[place] for place in places if place not in kept]


def _is_clear(cell: Cell) -> bool:
    return isinstance(cell, Estimate) and cell.is_clear
