"""Past venues from disk, for training and measuring the models."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import cast, get_args

from ...core.config import VenueConfig
from ...core.errors import InputError
from ...core.progress import Progress, silent
from ...core.records import Export
from ...core.settings import load_settings
from ...model.text.excerpts import as_read
from ...model.training.corpus import PastVenue, Split
from .loading import load_venue

SPLIT_FILE = "split.csv"


def workspace() -> Path:
    """Where checkpoints and sentence vectors are kept. It can be deleted at any time."""
    return load_settings().path("training")


def load_past_venues(
    paths: Sequence[Path], config: VenueConfig, progress: Progress = silent
) -> list[tuple[PastVenue, Export]]:
    """Each path is one venue: a file, or a folder that may also hold a split.csv."""
    loaded: list[tuple[PastVenue, Export]] = []
    for path in dict.fromkeys(path.resolve() for path in paths):
        venue, export = load_venue([path], config=config, progress=progress)
        is_taken = any(past.name == path.name for past, _ in loaded)
        name = f"{path.name} ({len(loaded) + 1})" if is_taken else path.name
        splits = _read_splits(path / SPLIT_FILE) if (path / SPLIT_FILE).is_file() else {}
        loaded.append((PastVenue(name, as_read(venue), splits), export))
    return loaded


def _read_splits(path: Path) -> dict[str, Split]:
    cure = "Give the columns submission_id and split, whose values are train, dev or test."
    splits = {}
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        for line, row in enumerate(csv.DictReader(file), 2):
            if not row.get("submission_id") or row.get("split") not in get_args(Split):
                raise InputError(path, "no submission with its split", cure, f"line {line}")
            splits[row["submission_id"]] = cast(Split, row["split"])
    return splits
