"""Reads the labelled sentences that the sentence models are trained and measured on."""

import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from ...core.errors import InputError
from .rebuttal_scorers import Labels

CURE = "docs/rebuttals.md lists the files of the labels folder, and their columns."
UNREADABLE = (OSError, EOFError, ValueError, zlib.error)


def read_labels(folder: Path, columns: Mapping[str, Sequence[str]], split: str) -> Labels:
    return {
        name: _read_table(folder / f"{name}.csv.gz", wanted, split)
        for name, wanted in columns.items()
    }


def _read_table(path: Path, columns: Sequence[str], split: str) -> pd.DataFrame:
    types = {column: float if column == "score" else str for column in (*columns, "split")}
    try:
        table = pd.read_csv(path, usecols=list(types), dtype=types, keep_default_na=False)
    except UNREADABLE as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(path, f"can't be read: {cause}", CURE) from error
    table = table[table["split"] == split]
    if table.empty:
        raise InputError(path, f"no row has the split {split}", CURE)
    return table
