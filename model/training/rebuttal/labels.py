"""Reads the labelled sentences that the sentence models are trained and measured on."""

import gzip
import json
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from ..core.errors import InputError
from ..model.rebuttal.alignment_evaluation import LabelledPair
from ..model.rebuttal.scorer_training import Labels

_CURE = "docs/rebuttals.md lists the files of the labels folder, and their columns."
_UNREADABLE = (OSError, EOFError, ValueError, zlib.error)


def read_labels(folder: Path, columns: Mapping[str, Sequence[str]], split: str) -> Labels:
    return {
        name: _read_table(folder / f"{name}.csv.gz", wanted, split)
        for name, wanted in columns.items()
    }


def read_disapere(folder: Path) -> list[LabelledPair]:
    """Empty where the folder lacks it, as it may: its licence forbids commercial use."""
    path = folder / "disapere.jsonl.gz"
    if not path.exists():
        return []
    try:
        with gzip.open(path) as lines:
            return [LabelledPair.parse(json.loads(line)) for line in lines]
    except (*_UNREADABLE, KeyError, TypeError) as error:
        raise InputError(path, f"can't be read as DISAPERE: {error}", _CURE) from error


def _read_table(path: Path, columns: Sequence[str], split: str) -> pd.DataFrame:
    types = {column: float if column == "score" else str for column in (*columns, "split")}
    try:
        table = pd.read_csv(path, usecols=list(types), dtype=types, keep_default_na=False)
    except _UNREADABLE as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(path, f"can't be read: {cause}", _CURE) from error
    table = table[table["split"] == split]
    if table.empty:
        raise InputError(path, f"no row has the split {split}", _CURE)
    return table
