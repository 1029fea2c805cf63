"""Past venues from disk, for training and measuring the models."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast, get_args

from ..core.config import VenueConfig
from ..core.errors import InputError
from ..core.progress_callback import Progress, silent
from ..core.records import Export
from ..core.settings import load_settings
from ..model.text.sentences_excerpts import as_read
from ..model.training.corpus import PastVenue, Split
from ..plugin.importers.files.cells import read_id
from ..plugin.importers.files.tables import tables_at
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
        splits = {key: cast(Split, split) for key, split in export.splits.items()}
        if (path / SPLIT_FILE).is_file():
            splits |= _read_splits(path / SPLIT_FILE)
        loaded.append((PastVenue(name, as_read(venue), splits), export))
    return loaded


def _read_splits(path: Path) -> dict[str, Split]:
    cure = "Give the columns submission_id and split, whose values are train, dev or test."
    splits = {}
    for table in tables_at(path, {"submissionid", "paperid"}, cure):
        for line in table.all_lines():
            submission_id = read_id(line.get("submissionid", "paperid"))
            split = line.get("split").casefold()
            if not submission_id or split not in get_args(Split):
                raise InputError(path, "no submission with its split", cure, line.place)
            splits[submission_id] = cast(Split, split)
    return splits
