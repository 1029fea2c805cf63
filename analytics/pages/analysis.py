"""The analysis as files: the page, `analysis.json`, each table as CSV and each chart as images."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from ..studies.results import Analysis, Study, StudyTable, SubmissionList
from ..studies.results_values import Withheld, as_estimate
from .analysis_images import as_png, as_svg
from .analysis_page import file_name, render_page
from .analysis_plain_values import effect, flat, plain, rounded, table_as_csv
from .charts_charts import has_chart
from .drawing_statements import statements


def write_files(analysis: Analysis, folder: Path) -> None:
    """`folder` must exist."""
    (folder / "analysis.html").write_text(render_page(analysis), encoding="utf-8")
    (folder / "analysis.json").write_text(as_json(analysis), encoding="utf-8")
    (folder / "tables").mkdir(exist_ok=True)
    for name, make in linked_files(analysis):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(make())


def linked_files(analysis: Analysis) -> Iterator[tuple[str, Callable[[], bytes]]]:
    """The path of each file that the page links to, and what makes it."""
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


def _as_csv(table: StudyTable | SubmissionList) -> bytes:
    return table_as_csv(table).encode()


def as_json(analysis: Analysis) -> str:
    """Strict JSON. What can't be estimated, or is withheld, is null."""
    document = {
        "venue": analysis.venue,
        "audience": analysis.audience,
        "exact": True,
        "submissions": plain(analysis.submissions),
        "reviews": plain(analysis.reviews),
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
            key: plain(changes.get(key, 0)) for key in ("increase", "decrease", "keep", "unknown")
        },
        "conformity": {
            "toward": plain(conformity.get("toward", 0)),
            "away": plain(conformity.get("away", 0)),
            "toward_share_shuffled": rounded(shuffled.value) if shuffled else None,
            "peer_effect": effect(conformity.get("peer_effect")),
            "causal_effect": effect(figures.get("influence", {}).get("causal_effect")),
        },
    }


def _study(study: Study) -> dict[str, object]:
    heading = {"title": study.title, "scope": study.scope or None, "lacks": study.lacks or None}
    if (result := study.result) is None:
        return dict(heading)
    return heading | {
        "sample": {name: plain(cell) for name, cell in result.sample.items()},
        "findings": [statement.text for statement in statements(result)],
        "figures": {name: plain(cell) for name, cell in result.figures.items()},
        "tables": {table.name: flat(table)[1] for table in result.tables},
        "limits": result.limits,
        "withheld": [name for name, cell in result.figures.items() if cell == Withheld()],
    }
