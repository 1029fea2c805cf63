"""Checks that the folder for a public analysis can be published whole."""

import json
from pathlib import Path

from ..analytics.phrasing import counted
from ..core.errors import InputError
from .output_folder_staging import manifest_of, written_before

_REWRITTEN = {"analysis.html", "analysis.json"}
_REPORT_MARKS = (".chairside-report.json", "submissions/*.html")
_SHOWN = 3


def check_for_publishing(folder: Path) -> list[str]:
    """Refuses a folder in which confidential results would remain. Returns warnings of the rest.

    It looks two levels deep, as the folder may be large.
    """
    own = manifest_of(folder, "analysis")
    replaced = _REWRITTEN | written_before(own) | {own.name}
    found = sorted(path for depth in ("*", "*/*") for path in folder.glob(depth) if path.is_file())
    others = [path for path in found if path.relative_to(folder).as_posix() not in replaced]
    if confidential := [path for path in others if _is_confidential(path)]:
        cause = f"it holds confidential results, such as {_named(confidential, folder)}"
        raise InputError(folder, cause, "Give --public a folder of its own.")
    warnings = []
    if _is_confidential(folder / "analysis.json"):
        warnings.append(f"The public analysis has replaced a confidential one in {folder}.")
    if others := [path for path in others if not path.name.startswith(".")]:
        warnings.append(
            f"{folder} also holds {counted(len(others), 'other file')}, such as "
            f"{_named(others, folder)}. They may be confidential: look before you publish it."
        )
    return warnings


def _is_confidential(path: Path) -> bool:
    """Whether Chairside wrote it for chairs alone."""
    try:
        if path.name == "analysis.json":
            return bool(json.loads(path.read_bytes())["audience"] != "public")
        if path.suffix == ".csv":
            with path.open("rb") as file:
                return b"submission_id" in file.readline(4096)
    except (OSError, ValueError, KeyError, TypeError):
        return False
    return any(map(path.match, _REPORT_MARKS))


def _named(paths: list[Path], folder: Path) -> str:
    """Those that a chair sees first: not hidden, and near the top."""
    first = sorted(paths, key=lambda path: (path.name.startswith("."), len(path.parts)))[:_SHOWN]
    return ", ".join(path.relative_to(folder).as_posix() for path in first)
