"""Reads the analyses that Chairside wrote for earlier years, to compare this year with."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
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
from ...core.errors import InputError
from .files.sources import MB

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
    """Return a count as it is shown, with "about" if an earlier release may have rounded it."""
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
    """Return the measure's figure by its name, if version 0.1 wrote it into the study's table."""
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
