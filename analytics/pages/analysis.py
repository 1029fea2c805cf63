"""Writes the analysis as a page, JSON, CSV tables, images and slides. It needs no pandas."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..studies.results import (
    GROUP_FIGURES,
    Analysis,
    Cell,
    Estimate,
    Study,
    StudyResult,
    StudyTable,
    SubmissionList,
    Withheld,
    as_estimate,
)
from .charts import as_png, as_svg, draw, has_chart
from .drawing import PHONE_WIDTH, in_table, text_width
from .exports import as_csv
from .findings import in_sentence, report_findings, sentences
from .templating import render
from .visit import Context

Row = dict[str, object]

_DIGITS = 6
_CELL_PADDING = 16
_WITHHELD = "Withheld"
_NEGATIVE = re.compile(r"−[0-9]+(\.[0-9]+)?")
_NEGATIVE_RANGE = re.compile(r"−[0-9.]+ to −?[0-9.]+")


def _rounded(number: float | None) -> float | None:
    return None if number is None else round(number, _DIGITS) + 0.0


def _effect(cell: Cell) -> dict[str, float | None] | None:
    """Return an estimate with its interval for JSON, or None if the cell holds none."""
    if (estimate := as_estimate(cell)) is None:
        return None
    numbers = {"estimate": estimate.value, "low": estimate.low, "high": estimate.high}
    return {name: _rounded(number) for name, number in numbers.items()}


def _json_value(cell: Cell) -> object:
    """Return a cell as a value that JSON can hold."""
    if isinstance(cell, int | str):
        return cell
    estimate, numbers = as_estimate(cell), _effect(cell)
    if estimate and numbers and estimate.p is not None:
        return numbers | {"p_corrected": float(f"{estimate.p:.3g}")}
    return numbers


def _flattened(table: StudyTable) -> tuple[list[str], list[Row]]:
    """Return columns and rows in which an interval's ends and a p-value have columns of their own.

    A withheld cell is empty, as an unknown one is, and a last column names it.
    """
    rows = [dict(_fields(table.columns, row)) for row in table.rows]
    used = {column for row in rows for column in row}
    columns = [
        column
        for name in table.columns
        for column in (name, f"{name} (low)", f"{name} (high)", f"{name} (p_corrected)")
        if column == name or column in used
    ]
    columns += [_WITHHELD] if _WITHHELD in used else []
    return columns, [dict.fromkeys(columns) | row for row in rows]


def table_as_csv(table: StudyTable | SubmissionList) -> str:
    """Write a table or a list as CSV, with numbers that a spreadsheet reads as numbers."""
    if isinstance(table, SubmissionList):
        return as_csv(table.columns, (dict(zip(table.columns, r, strict=True)) for r in table.rows))
    columns, rows = _flattened(table)
    typed = ({name: _as_typed(value) for name, value in row.items()} for row in rows)
    return as_csv(columns, typed, headings=list(map(_as_typed, columns)))


def _fields(columns: list[str], row: list[Cell]) -> Iterator[tuple[str, object]]:
    """Yield the heading and value of each field that one row has in a CSV file."""
    cells = list(zip(columns, row, strict=True))
    for name, cell in cells:
        value = _json_value(cell)
        for part, number in (value if isinstance(value, dict) else {"estimate": value}).items():
            if number is not None:
                yield (name if part == "estimate" else f"{name} ({part})"), number
    if withheld := [name for name, cell in cells if isinstance(cell, Withheld)]:
        yield _WITHHELD, "; ".join(withheld)


def _as_typed(value: object) -> object:
    """Replace the true minus sign in a label, which a spreadsheet would take for text."""
    if not isinstance(value, str):
        return value
    text = value.replace("−", "-")
    if _NEGATIVE.fullmatch(value):
        return float(text)
    # A text that starts with a hyphen would pass for a formula.
    return f"from {text}" if _NEGATIVE_RANGE.fullmatch(value) else text


def render_analysis(analysis: Analysis) -> str:
    """Render the page as one file that holds its own styles."""
    return render("studies/analysis.html", live=False, **analysis_context(analysis))


def analysis_context(analysis: Analysis) -> Context:
    """Return what the page's template needs. `lacking` groups the studies left out by reason."""
    lacking: dict[str, list[Study]] = {}
    for study in analysis.studies:
        if study.result is None:
            lacking.setdefault(study.lacks, []).append(study)
    return {
        "file_name": file_name,
        "phone_width": PHONE_WIDTH,
        "is_broad": _is_broad,
        "is_aside": lambda cell: isinstance(cell, str | Withheld | None),
        "analysis": analysis,
        "findings": report_findings(analysis),
        "studies": [study for study in analysis.studies if study.result],
        "sentences": sentences,
        "shown_tables": _shown_tables,
        "lacking": lacking,
        "draw": draw,
        "in_table": in_table,
        "in_sentence": in_sentence,
        "is_clear": lambda cell: isinstance(cell, Estimate) and cell.is_clear,
    }


def file_name(study: Study, table: StudyTable | SubmissionList, kind: str) -> str:
    """Return the path of a table's CSV file, or of an image of its chart."""
    return f"{'tables' if kind == 'csv' else 'charts'}/{table.name}{study.suffix}.{kind}"


def _shown_tables(result: StudyResult) -> Iterator[tuple[StudyTable, list[str]]]:
    """Yield each table that has a figure without its empty columns, and the names of those."""
    for table in result.tables:
        if all(isinstance(cell, str | None) for row in table.rows for cell in row):
            continue
        places = range(len(table.columns))
        kept = [place for place in places if any(row[place] is not None for row in table.rows)]
        columns = [table.columns[place] for place in kept]
        rows = [[row[place] for place in kept] for row in table.rows]
        empty = [table.columns[place] for place in places if place not in kept]
        yield replace(table, columns=columns, rows=rows), empty


def _is_broad(table: StudyTable) -> bool:
    """Tell whether the table is too wide for a phone, where each row then takes several lines."""
    width = 0.0
    for name, *cells in zip(table.columns, *table.rows, strict=True):
        words = (w for cell in (name, *cells) for w in in_table(cell)[0].split())
        intervals = (in_table(cell)[1] for cell in cells)
        width += max(map(text_width, (*words, *intervals))) + _CELL_PADDING
    return width > PHONE_WIDTH


def write_files(analysis: Analysis, folder: Path) -> None:
    """Write the page, the JSON file and all that the page links to into an existing folder."""
    (folder / "analysis.html").write_text(render_analysis(analysis), encoding="utf-8")
    (folder / "analysis.json").write_text(as_json(analysis), encoding="utf-8")
    (folder / "tables").mkdir(exist_ok=True)
    for name, make in linked_files(analysis):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(make())


def linked_files(analysis: Analysis) -> Iterator[tuple[str, Callable[[], bytes]]]:
    """Yield the path of each file that the page links to, and a function that makes it."""
    yield "slides.pptx", partial(_as_slides, analysis)
    for study in analysis.studies:
        if study.result is None:
            continue
        tables: list[StudyTable | SubmissionList] = [*study.result.tables, *study.result.listings]
        for table in tables:
            yield file_name(study, table, "csv"), partial(_as_csv, table)
        source = ", ".join(filter(None, (analysis.venue, study.scope)))
        for table in filter(has_chart, study.result.tables):
            yield file_name(study, table, "svg"), partial(as_svg, table, source)
            yield file_name(study, table, "png"), partial(as_png, table, source)


def _as_slides(analysis: Analysis) -> bytes:
    # Imported late, since python-pptx would slow the start of every command and process.
    from .slides import as_slides

    return as_slides(analysis)


def _as_csv(table: StudyTable | SubmissionList) -> bytes:
    return table_as_csv(table).encode()


def as_json(analysis: Analysis) -> str:
    """Write strict JSON, in which what can't be estimated, or is withheld, is null."""
    document = {
        "venue": analysis.venue,
        "audience": analysis.audience,
        "exact": True,
        "submissions": _json_value(analysis.submissions),
        "reviews": _json_value(analysis.reviews),
        "notes": analysis.notes,
        **_documented_keys(analysis),
        "studies": {study.key + study.suffix: _study(study) for study in analysis.studies},
    }
    return json.dumps(document, indent=1, allow_nan=False) + "\n"


def _documented_keys(analysis: Analysis) -> dict[str, object]:
    """Return the keys that scripts rely on, which are there even if their study couldn't run."""
    figures = {study.key: study.result.figures for study in analysis.studies if study.result}
    changes = figures.get("score_changes", {"unknown": analysis.reviews})
    conformity = figures.get("conformity", {})
    shuffled = as_estimate(conformity.get("toward_share_shuffled"))
    return {
        "score_changes": {
            key: _json_value(changes.get(key, 0))
            for key in ("increase", "decrease", "keep", "unknown")
        },
        "conformity": {
            "toward": _json_value(conformity.get("toward", 0)),
            "away": _json_value(conformity.get("away", 0)),
            "toward_share_shuffled": _rounded(shuffled.value) if shuffled else None,
            "peer_effect": _effect(conformity.get("peer_effect")),
            "causal_effect": _effect(figures.get("influence", {}).get("causal_effect")),
        },
        "groups": _groups(analysis),
    }


def _groups(analysis: Analysis) -> dict[str, dict[str, Row]]:
    """Return the figures of each group, by its column and its value."""

    def figures(cells: list[Cell]) -> Row:
        named = zip(GROUP_FIGURES, cells, strict=True)
        return {name: cell if isinstance(cell, int) else _effect(cell) for name, cell in named}

    tables = (table for study in analysis.studies if study.result for table in study.result.tables)
    return {t.by: {str(row[0]): figures(row[1:]) for row in t.rows} for t in tables if t.by}


def _study(study: Study) -> dict[str, object]:
    heading = {"title": study.title, "scope": study.scope or None, "lacks": study.lacks or None}
    if (result := study.result) is None:
        return dict(heading)
    return heading | {
        "sample": {name: _json_value(cell) for name, cell in result.sample.items()},
        "findings": sentences(result),
        "figures": {name: _json_value(cell) for name, cell in result.figures.items()},
        "tables": {table.name: _flattened(table)[1] for table in result.tables},
        "limits": result.limits,
        "withheld": [name for name, cell in result.figures.items() if cell == Withheld()],
    }
