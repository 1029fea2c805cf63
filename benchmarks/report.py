"""Times `chairside report` from an empty cache, and again with 1% of the reviews edited.

    python benchmarks/report.py ../shared/data/venues/iclr2024 [--against c87fa42]
    python benchmarks/report.py ../shared/data/venues/iclr2024 --submissions 2000 20000

`--against` also runs that commit. With `--submissions`, the venue is cut or repeated to each size.
Every repeat gets new ids and a changed text, so that no prediction comes from the cache.
"""

import argparse
import csv
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import psutil

_SHORTEST_PROSE = 200
_EDITED_EVERY = 100


def measure(notes: Path, before: Path | None, folder: Path, code: Path | None) -> str:
    """The memory is the peak of all processes together."""
    command = [sys.executable, "-P", "-m", "chairside", "report", notes, "--out", folder / "out"]
    variables = {"CHAIRSIDE_HOME": str(folder / "home")} | (
        {"PYTHONPATH": str(code)} if code else {}
    )
    start, peak, cpu = time.perf_counter(), 0, -sum(os.times()[2:4])
    process = psutil.Popen(
        [*command, *(["--before", before] if before else [])],
        env=os.environ | variables,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            family = process, *process.children(recursive=True)
            peak = max(peak, sum(one.memory_info().rss for one in family))
        time.sleep(0.1)
    if process.returncode:
        sys.exit("The report failed.")
    seconds, cpu = time.perf_counter() - start, cpu + sum(os.times()[2:4])
    return f"{seconds:6.1f} s, {cpu / seconds:.2f} cores, {peak / 1e9:.2f} GB"


def edit(notes: Path, folder: Path) -> Path:
    """Adds a sentence to every hundredth review."""
    edited, reviews = folder / notes.name, 0
    opened = partial(gzip.open, compresslevel=1) if notes.suffix == ".gz" else open
    with (
        opened(notes, "rt", encoding="utf-8") as old,
        opened(edited, "wt", encoding="utf-8") as new,
    ):
        for note in map(json.loads, old):
            content = note["content"]
            reviews += "rating" in content
            if "rating" in content and reviews % _EDITED_EVERY == 0:
                name = max(content, key=lambda name: len(str(content[name])))
                holder, key = (
                    (content[name], "value") if isinstance(content[name], dict) else (content, name)
                )
                holder[key] += " On second reading, the evaluation seems thin."
            print(json.dumps(note), file=new)
    return edited


def check_out(commit: str, folder: Path) -> Path:
    (folder / "chairside").mkdir()
    archive = subprocess.run(["git", "archive", commit], check=True, capture_output=True).stdout
    subprocess.run(["tar", "-x", "-C", folder / "chairside"], input=archive, check=True)
    return folder


def resize(notes: Path, before: Path, submissions: int, folder: Path) -> tuple[Path, Path]:
    """For a venue in API v2 whose earlier ratings are a table."""
    with before.open(newline="") as file:
        earlier = {row["review_id"]: row["rating"] for row in csv.DictReader(file)}
    with gzip.open(notes, "rt", encoding="utf-8") as lines:
        forums = dict.fromkeys(json.loads(line)["forum"] for line in lines)
    places = {forum: place for place, forum in enumerate(forums)}
    paths = folder / "notes.jsonl", folder / "before.csv"
    with (
        gzip.open(notes, "rt", encoding="utf-8") as lines,
        paths[0].open("w", encoding="utf-8") as new_notes,
        paths[1].open("w", encoding="utf-8") as new_before,
    ):
        print("review_id,rating", file=new_before)
        for note in map(json.loads, lines):
            for place in range(places[note["forum"]], submissions, len(places)):
                repeat = _repeat(note, place // len(places))
                print(json.dumps(repeat), file=new_notes)
                if note["id"] in earlier:
                    print(f"{repeat['id']},{earlier[note['id']]}", file=new_before)
    return paths


def _repeat(note: dict[str, Any], number: int) -> dict[str, Any]:
    ids = {key: f"{note[key]}{number}" for key in ("id", "forum", "replyto") if note.get(key)}
    prose = {
        name: field | {"value": f"{field['value']} {number}"}
        for name, field in note["content"].items()
        if isinstance(field.get("value"), str) and len(field["value"]) >= _SHORTEST_PROSE
    }
    return note | ids | {"content": note["content"] | prose}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("venue", type=Path, help="a folder with notes.jsonl.gz and before.*")
    parser.add_argument("--submissions", type=int, nargs="*", default=[None])
    parser.add_argument("--against", metavar="COMMIT")
    parser.add_argument("--no-rerun", action="store_true")
    arguments = parser.parse_args()
    whole = arguments.venue / "notes.jsonl.gz", next(arguments.venue.glob("before.*"), None)
    with tempfile.TemporaryDirectory() as scratch:
        folder = partial(tempfile.mkdtemp, dir=scratch)
        versions: dict[str, Path | None] = {"this": None}
        if arguments.against:
            versions[arguments.against] = check_out(arguments.against, Path(folder()))
        for size in arguments.submissions:
            notes, before = resize(*whole, size, Path(folder())) if size else whole
            runs = {"first": notes}
            if not arguments.no_rerun:
                runs["rerun"] = edit(notes, Path(folder()))
            for version, code in versions.items():
                own = Path(folder())
                for run, source in runs.items():
                    figures = measure(source, before, own, code)
                    print(f"{size or 'all':>6} {version:8}{run:6}{figures}", flush=True)


if __name__ == "__main__":
    main()
