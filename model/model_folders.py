"""Finds a model's folder. Shipped names win over folders, so write `./fast` for a folder."""

import shutil
from pathlib import Path

from ..core.errors import InputError

SHIPPED = "fast"
SHIPPED_WEIGHTS = Path(__file__).with_name("weights")
TEXT_FILES = "text.json", "vocabulary.txt", "text.safetensors"
REBUTTAL_FOLDER = "rebuttal"
# The text model that a forecaster was trained with, where that is neither `fast` nor beside it.
_COPIED_TEXT_MODEL = Path(REBUTTAL_FOLDER, "text")


def text_folder(name_or_path: str | Path) -> Path:
    """Find the folder that holds the text model of this name or path."""
    if name_or_path == SHIPPED:
        return SHIPPED_WEIGHTS / SHIPPED
    if name_or_path == "best":
        cure = "Use fast, which is as accurate and much quicker. Give a folder as ./best."
        raise InputError("model", "`best` is not shipped", cure)
    folder = Path(name_or_path).expanduser()
    if has_text_model(folder) or not (folder / REBUTTAL_FOLDER).is_dir():
        return folder
    copy = folder / _COPIED_TEXT_MODEL
    return copy if has_text_model(copy) else SHIPPED_WEIGHTS / SHIPPED


def has_text_model(folder: Path) -> bool:
    return any((folder / name).exists() for name in TEXT_FILES)


def copy_text_model(name_or_path: str | Path, folder: Path) -> None:
    """Copy a text model into a rebuttal model's `folder`, unless it is the shipped one."""
    source = text_folder(name_or_path)
    if source != SHIPPED_WEIGHTS / SHIPPED:
        (folder / _COPIED_TEXT_MODEL).mkdir()
        for name in TEXT_FILES:
            shutil.copyfile(source / name, folder / _COPIED_TEXT_MODEL / name)
