"""Reads the optional inputs: outside signals, the reviewer pool and earlier years."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from ...analytics.studies.results import (
    MEASURES,
    MIN_SUPPORT,
    Cell,
    Estimate,
    Measure,
    Share,
    Withheld,
    Year,
    Z,
)
from ...core.assembly import natural_order
from ...core.errors import InputError, Problem
from ...core.records import UNDATED, Signal
from .files.cells import read_number
from .files.sources import MB
from .files.tables import TableRow, tables_at

_SIGNALS_CURE = "Give a table with the columns review_id, name and value."
_MOST_NAMES = 10
_LONGEST_NAME, _LONGEST_VALUE = 40, 100


@dataclass(frozen=True, slots=True)
class SignalTable:
    signals: list[Signal]
    problems: list[Problem]


def read_signals(
    path: Path, submission_of: Mapping[str, str], at: datetime = UNDATED
) -> SignalTable:
    """Read a table of signals. `submission_of` maps each known review to its submission."""
    signals: dict[str, Signal] = {}
    problems: list[Problem] = []
    for table in tables_at(path, {"reviewid"}, _SIGNALS_CURE):
        if missing := [key for key in ("name", "value") if not table.has(key)]:
            raise table.error(f"it has no column {missing[0]!r}", _SIGNALS_CURE)
        table.refuse_doubles("reviewid", "name", "value")
        for review_id, line in table.lines(("reviewid",), problems):
            name, value = _name_and_value(line)
            if review_id not in submission_of:
                problems.append(line.problem("skipped: there is no such review"))
            elif value:
                id, paper = f"{review_id} {name}", submission_of[review_id]
                signal = Signal(
                    id=id, at=at, submission_id=paper, review_id=review_id, name=name, value=value
                )
                if signals.setdefault(id, signal) != signal:
                    cause = f"an earlier row gives this review another {name}"
                    raise line.error(cause, "Keep one row for each name.")
    if problems and not signals:
        cure = "Use the ids in the review_id column of reviews.csv."
        raise InputError(path, "none of its reviews is in the venue", cure)
    if len({signal.name for signal in signals.values()}) > _MOST_NAMES:
        cause = f"it is past the limit of {_MOST_NAMES} names"
        raise InputError(path, cause, "Each name becomes a column, so keep those that you need.")
    return SignalTable(list(signals.values()), problems)


def _name_and_value(line: TableRow) -> tuple[str, str]:
    # "None" is a label that a detector may well give, so only an empty cell is no value.
    name, value = (" ".join(line.cells[line.columns[key]].split()) for key in ("name", "value"))
    if not 0 < len(name) <= _LONGEST_NAME or len(value) > _LONGEST_VALUE:
        cure = f"A name has up to {_LONGEST_NAME} characters, and a value up to {_LONGEST_VALUE}."
        raise line.error("a name is missing, or a cell is too long", cure)
    number = read_number(value.removesuffix("%"))
    return name, value if number is None else f"{number:.10g}"


_OTHER_NAMES = {
    "country": ("countryregion",),
    "institution": ("affiliation", "organisation", "organization"),
    "seniority": ("position",),
}


def read_pool(path: Path, traits: Sequence[str]) -> list[dict[str, str]]:
    """Read a table of reviewers. Only the columns in `traits` are kept, so no name ever is."""
    cure = f"Give a table with a row for each reviewer, and any of: {', '.join(traits)}."
    keys = {trait: (trait, *_OTHER_NAMES.get(trait, ())) for trait in traits}
    pool: list[dict[str, str]] = []
    for table in tables_at(path, {key for own in keys.values() for key in own}, cure):
        given = [trait for trait in traits if table.has(*keys[trait])]
        pool += ({trait: line.get(*keys[trait]) for trait in given} for line in table.all_lines())
    if not pool:
        raise InputError(path, "it has no reviewers under its header", cure)
    return pool


_FILE = "analysis.json"
_LARGEST = 20 * MB
_MOST_YEARS = 12
_ANALYSIS_CURE = f"Give the folder that `chairside analyze` wrote, or the {_FILE} in it."
_UNNAMED = ("", "Venue")
# Version 0.1 has these figures only in the study's own table: each by its row and its columns.
_IN_TABLE = {
    "increase_share": ("Raised", ["Share"]),
    "decrease_share": ("Lowered", ["Share"]),
    "alpha_before": ("Krippendorff's alpha", ["Before the rebuttal"]),
    "alpha_final": ("Krippendorff's alpha", ["After it", "Current scores"]),
}

_Count = Annotated[int, Field(ge=0, lt=10**9)] | None


class _Effect(BaseModel):
    estimate: Annotated[FiniteFloat, Field(gt=-1e6, lt=1e6)]
    low: Annotated[FiniteFloat, Field(gt=-1e6, lt=1e6)] | None = None
    high: Annotated[FiniteFloat, Field(gt=-1e6, lt=1e6)] | None = None


class _EarlierStudy(BaseModel):
    sample: dict[str, _Count] = {}
    figures: dict[str, Any] = {}
    tables: dict[str, list[dict[str, Any]]] = {}


class _Sides(BaseModel):
    toward: _Count
    away: _Count


class _EarlierAnalysis(BaseModel):
    venue: str
    audience: str
    exact: bool = False
    """Earlier releases rounded counts to tens, except in the version for chairs."""
    submissions: _Count
    reviews: _Count
    score_changes: dict[str, _Count]
    conformity: _Sides
    studies: dict[str, _EarlierStudy]

    @property
    def is_whole(self) -> bool:
        return self.audience == "chairs"


def read_years(paths: Sequence[Path], out: Path | None = None) -> list[Year]:
    """Read the analyses of earlier years, sorted by name.

    A path may also be a folder with a folder for each year. If `out` is among those, it is skipped,
    since its analysis is being replaced.
    """
    files = list(dict.fromkeys(file.resolve() for path in paths for file in _files(path, out)))
    if len(files) > _MOST_YEARS:
        cause = f"{len(files):,} analyses are past the limit of {_MOST_YEARS}"
        raise InputError("--compare", cause, "Give fewer.")
    years = [_read(file) for file in files]
    uses = Counter([*_UNNAMED, *(year.name for year in years)])
    folders = [file.parent.name if file.name == _FILE else file.stem for file in files]
    names = [y.name if uses[y.name] == 1 else own for y, own in zip(years, folders, strict=True)]
    names = [f"{n} ({i})" if names.count(n) > 1 else n for i, n in enumerate(names, start=1)]
    named = (replace(year, name=name) for year, name in zip(years, names, strict=True))
    return sorted(named, key=lambda year: natural_order(year.name))


def _files(path: Path, out: Path | None) -> list[Path]:
    if not path.is_dir():
        return [path]
    if (path / _FILE).exists():
        return [path / _FILE]
    below = (f for f in path.glob(f"*/{_FILE}") if not out or f.parent.resolve() != out.resolve())
    if not (files := sorted(below)):
        raise InputError(path, f"it holds no {_FILE} of an earlier year", _ANALYSIS_CURE)
    return files


def _read(path: Path) -> Year:
    try:
        if path.stat().st_size > _LARGEST:
            raise InputError(path, "it is too large to be an analysis", _ANALYSIS_CURE)
        document = _EarlierAnalysis.model_validate(json.loads(path.read_bytes()))
        return Year(
            " ".join(document.venue.encode(errors="replace").decode().split()),
            _count(document.submissions, document),
            _count(document.reviews, document),
            dict(_figures(document)),
            is_public=document.audience == "public",
            is_rounded=not (document.exact or document.is_whole),
        )
    except OSError as error:
        raise InputError(path, error.strerror or "can't be read", _ANALYSIS_CURE) from error
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        cause = "it is not an analysis by Chairside"
        raise InputError(path, cause, _ANALYSIS_CURE, place) from error
    except (ValueError, RecursionError) as error:
        place = f"line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(path, "it is not valid JSON", _ANALYSIS_CURE, place) from error


def _count(count: int | None, document: _EarlierAnalysis) -> Cell:
    if count is None:
        return Withheld()
    return count if document.exact or document.is_whole or count % 10 else f"about {count:,}"


def _figures(document: _EarlierAnalysis) -> Iterator[tuple[Measure, Cell]]:
    for measure in MEASURES:
        study = document.studies.get(measure.study, _EarlierStudy())
        figures = _in_table(measure, study) | study.figures
        if measure.figure not in figures:
            continue
        if figures[measure.figure] is None:
            yield measure, None if document.is_whole else Withheld()
            continue
        effect = _Effect.model_validate(figures[measure.figure])
        cases = _cases(measure, study, document)
        if measure.is_share and document.is_whole and cases:
            yield measure, _share(effect, cases)
        else:
            # A version that withholds shows nothing that rests on fewer.
            support = cases if document.is_whole else MIN_SUPPORT
            ends = effect.low, effect.high
            yield measure, Estimate(effect.estimate, support, *ends, percent=measure.is_share)


def _in_table(measure: Measure, study: _EarlierStudy) -> dict[str, Any]:
    label, columns = _IN_TABLE.get(measure.figure, ("", []))
    for row in study.tables.get(measure.study, ()):
        for name in (name for name in columns if name in row and label in row.values()):
            ends = {end: row.get(f"{name} ({end})") for end in ("low", "high")}
            return {measure.figure: None if row[name] is None else {"estimate": row[name], **ends}}
    return {}


def _cases(measure: Measure, study: _EarlierStudy, document: _EarlierAnalysis) -> int:
    """Return the number of cases behind a share or an estimate."""
    if measure.figure == "toward_share":
        return (document.conformity.toward or 0) + (document.conformity.away or 0)
    if measure.figure.endswith("_effect"):
        return sum(document.score_changes.get(move) or 0 for move in ("increase", "decrease"))
    unit = "reviews" if measure.is_share and "reviews" in study.sample else "submissions"
    return study.sample.get(unit) or 0


def _share(effect: _Effect, total: int) -> Share:
    """Recover a share's counts, so that a public version can protect them like this year's."""
    hits = min(max(round(effect.estimate * total), 0), total)
    if not effect.low or not effect.high or effect.low * effect.high <= 0:
        return Share(hits, total)
    # The product of the ends of Wilson's interval gives back the design effect.
    pull = effect.estimate**2 / (effect.low * effect.high) - 1
    return Share(hits, total, max(pull * total / Z**2, 0))
