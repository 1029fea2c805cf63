"""Writes results so that a failed run leaves the earlier ones as they were."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..core.errors import InputError
from ..core.temp_folders import scratch_folder


@contextmanager
def staged_output(folder: Path, name: str) -> Iterator[Path]:
    """Yields an empty folder, whose files move into `folder` once the block has succeeded.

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
    """The file that lists what the last run of this `name` wrote."""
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
