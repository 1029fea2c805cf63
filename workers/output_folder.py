"""Writes an output folder so that a failed run leaves it intact, and checks it for publishing."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..analytics.phrasing import counted
from ..core.errors import InputError
from ..core.temp_folders import scratch_folder


@contextmanager
def staged_output(folder: Path, name: str) -> Iterator[Path]:
    """Yield an empty folder, whose files move into `folder` once the block has succeeded.

    What the last run of the same `name` wrote, and this one didn't, is removed. Nothing else in
    `folder` is touched.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Staging inside the target keeps each move on one file system, and so atomic.
        with scratch_folder(folder) as stage:
            yield stage
            _publish(stage, folder, manifest_of(folder, name))
    except OSError as error:
        cause = f"the results can't be written: {error.strerror or error}"
        cure = "Choose a folder that you can write to, with enough free space."
        raise InputError(folder, cause, cure) from error


def manifest_of(folder: Path, name: str) -> Path:
    """Return the file that lists what the last run of this `name` wrote."""
    return folder / f".chairside-{name}.json"


def _publish(stage: Path, folder: Path, manifest: Path) -> None:
    written = sorted(p.relative_to(stage).as_posix() for p in stage.rglob("*") if p.is_file())
    # Whatever needs space is written before the first result is replaced.
    (stage / manifest.name).write_text(json.dumps(written), encoding="utf-8")
    for parent in {(folder / name).parent for name in written}:
        parent.mkdir(parents=True, exist_ok=True)
    for name in written:
        (stage / name).replace(folder / name)
    for name in written_before(manifest).difference(written):
        if (stale := folder / name).resolve().is_relative_to(folder.resolve()):
            stale.unlink(missing_ok=True)
    (stage / manifest.name).replace(manifest)


def written_before(manifest: Path) -> set[str]:
    try:
        return set(map(str, json.loads(manifest.read_bytes())))
    except (OSError, ValueError, TypeError):
        return set()


_REWRITTEN = {"analysis.html", "analysis.json"}
_REPORT_MARKS = (".chairside-report.json", "submissions/*.html")
_SHOWN = 3


def check_for_publishing(folder: Path) -> list[str]:
    """Refuse a folder in which confidential results would remain, and warn of other files in it.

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
    """Tell whether Chairside wrote the file for chairs alone."""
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
    """Name the few files that a chair would see first: not hidden, and near the top."""
    first = sorted(paths, key=lambda path: (path.name.startswith("."), len(path.parts)))[:_SHOWN]
    return ", ".join(path.relative_to(folder).as_posix() for path in first)
