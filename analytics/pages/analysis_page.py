"""The analysis as one page. It doesn't need pandas, so the web process can render it."""

from dataclasses import dataclass, replace

from ..studies.results import Analysis, Study, StudyResult, StudyTable, SubmissionList
from ..studies.results_values import Cell, Estimate, Withheld
from .charts_charts import draw
from .drawing import PHONE_WIDTH, text_width
from .drawing_statements import StudyStatement, in_sentence, in_table, opening, statements
from .reports import PageUrls
from .templating import render

_PADDING = 16


@dataclass(frozen=True, slots=True)
class _StudySection:
    study: Study
    result: StudyResult
    statements: list[StudyStatement]
    tables: list[tuple[StudyTable, list[str]]]
    """Each without its empty columns, and their names."""


def render_page(
    analysis: Analysis,
    urls: PageUrls | None = None,
    template: str = "studies/analysis.html",
    **extra: object,
) -> str:
    """With `urls` the page links its styles, as a strict policy demands, or else holds them."""
    sections = [_section(s, s.result) for s in analysis.studies if s.result]
    lacking: dict[str, list[Study]] = {}
    for study in analysis.studies:
        if study.result is None:
            lacking.setdefault(study.lacks, []).append(study)
    return render(
        template,
        file_name=file_name,
        phone_width=PHONE_WIDTH,
        is_broad=_is_broad,
        is_aside=lambda cell: isinstance(cell, str | Withheld | None),
        analysis=analysis,
        opening=opening(analysis),
        sections=sections,
        lacking=lacking,
        urls=urls,
        draw=draw,
        in_table=in_table,
        in_sentence=in_sentence,
        is_clear=_is_clear,
        **extra,
    )


def file_name(study: Study, table: StudyTable | SubmissionList, kind: str) -> str:
    """The path of a table's CSV file, or of an image of its chart."""
    return f"{'tables' if kind == 'csv' else 'charts'}/{table.name}{study.suffix}.{kind}"


def _section(study: Study, result: StudyResult) -> _StudySection:
    tables = map(_trimmed, filter(_says_anything, result.tables))
    return _StudySection(study, result, statements(result), list(tables))


def _says_anything(table: StudyTable) -> bool:
    """That a number is withheld is worth saying too."""
    return any(not isinstance(cell, str | None) for row in table.rows for cell in row)


def _trimmed(table: StudyTable) -> tuple[StudyTable, list[str]]:
    places = range(len(table.columns))
    kept = [place for place in places if any(row[place] is not None for row in table.rows)]
    trimmed = replace(
        table,
        columns=[table.columns[place] for place in kept],
        rows=[[row[place] for place in kept] for row in table.rows],
    )
    return trimmed, [table.columns[place] for place in places if place not in kept]


def _is_broad(table: StudyTable) -> bool:
    """Whether its columns are too many for a phone, where each row then takes several lines."""
    width = 0.0
    for name, *cells in zip(table.columns, *table.rows, strict=True):
        words = (w for cell in (name, *cells) for w in in_table(cell)[0].split())
        intervals = (in_table(cell)[1] for cell in cells)
        width += max(map(text_width, (*words, *intervals))) + _PADDING
    return width > PHONE_WIDTH


def _is_clear(cell: Cell) -> bool:
    return isinstance(cell, Estimate) and cell.is_clear
