"""The analysis as files: `analysis.html`, `analysis.json` and each table as CSV."""

import json
from collections.abc import Iterator
from pathlib import Path

from ..reports.spreadsheets import write_csv
from ..studies.common.results import Analysis, Listing, Study, Table
from ..studies.common.values import Cell, Rounded, as_estimate
from .page import render_page
from .statements import statements

_DIGITS = 6


def write_files(analysis: Analysis, folder: Path) -> None:
    """`folder` must exist."""
    (folder / "analysis.html").write_text(render_page(analysis), encoding="utf-8")
    (folder / "analysis.json").write_text(as_json(analysis), encoding="utf-8")
    (folder / "tables").mkdir(exist_ok=True)
    for study in analysis.studies:
        if study.result is None:
            continue
        tables: list[Table | Listing] = [*study.result.tables, *study.result.listings]
        for table in tables:
            write_csv(folder / "tables" / f"{table.name}{study.suffix}.csv", *_flat(table))


def as_json(analysis: Analysis) -> str:
    """Strict JSON. What can't be estimated, or is withheld, is null."""
    document = {
        "venue": analysis.venue,
        "audience": analysis.audience,
        "submissions": _plain(analysis.submissions),
        "reviews": _plain(analysis.reviews),
        "notes": analysis.notes,
        **_contract(analysis),
        "studies": {study.key + study.suffix: _study(study) for study in analysis.studies},
    }
    return json.dumps(document, indent=1, allow_nan=False) + "\n"


def _contract(analysis: Analysis) -> dict[str, object]:
    """The keys that scripts rely on, which are there even if their study couldn't run."""
    figures = {study.key: study.result.figures for study in analysis.studies if study.result}
    changes = figures.get("score_changes", {"unknown": analysis.reviews})
    conformity = figures.get("conformity", {})
    shuffled = as_estimate(conformity.get("toward_share_shuffled"))
    return {
        "score_changes": {
            key: _plain(changes.get(key, 0)) for key in ("increase", "decrease", "keep", "unknown")
        },
        "conformity": {
            "toward": _plain(conformity.get("toward", 0)),
            "away": _plain(conformity.get("away", 0)),
            "toward_share_shuffled": _rounded(shuffled.value) if shuffled else None,
            "peer_effect": _effect(conformity.get("peer_effect")),
            "causal_effect": _effect(figures.get("influence", {}).get("causal_effect")),
        },
    }


def _study(study: Study) -> dict[str, object]:
    heading = {"title": study.title, "scope": study.scope or None, "lacks": study.lacks or None}
    if (result := study.result) is None:
        return dict(heading)
    return heading | {
        "sample": {name: _plain(cell) for name, cell in result.sample.items()},
        "findings": [statement.text for statement in statements(result)],
        "figures": {name: _plain(cell) for name, cell in result.figures.items()},
        "tables": {table.name: _flat(table)[1] for table in result.tables},
        "limits": result.limits,
    }


def _rounded(number: float | None) -> float | None:
    return None if number is None else round(number, _DIGITS) + 0.0


def _effect(cell: Cell) -> dict[str, float | None] | None:
    if (estimate := as_estimate(cell)) is None:
        return None
    numbers = {"estimate": estimate.value, "low": estimate.low, "high": estimate.high}
    return {name: _rounded(number) for name, number in numbers.items()}


def _plain(cell: Cell) -> object:
    if isinstance(cell, int | str):
        return cell
    if isinstance(cell, Rounded):
        return cell.about
    estimate, effect = as_estimate(cell), _effect(cell)
    if estimate and effect and estimate.p is not None:
        return effect | {"p_corrected": float(f"{estimate.p:.3g}")}
    return effect


def _flat(table: Table | Listing) -> tuple[list[str], list[dict[str, object]]]:
    """Columns and rows in which an interval's ends and a p-value have columns of their own."""
    if isinstance(table, Listing):
        return table.columns, [dict(zip(table.columns, row, strict=True)) for row in table.rows]
    rows = [dict(_fields(table.columns, row)) for row in table.rows]
    used = {column for row in rows for column in row}
    columns = [
        column
        for name in table.columns
        for column in (name, f"{name} (low)", f"{name} (high)", f"{name} (p_corrected)")
        if column == name or column in used
    ]
    return columns, [dict.fromkeys(columns) | row for row in rows]


def _fields(columns: list[str], row: list[Cell]) -> Iterator[tuple[str, object]]:
    for name, value in zip(columns, map(_plain, row), strict=True):
        parts = value if isinstance(value, dict) else {"estimate": value}
        for part, number in parts.items():
            if number is not None:
                yield (name if part == "estimate" else f"{name} ({part})"), number
