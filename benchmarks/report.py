"""Times `chairside report` from a cold start, with its peak memory.

    python benchmarks/report.py ../shared/data/venues/iclr2024
    python benchmarks/report.py ../shared/data/venues/iclr2024 --submissions 2000 20000

With `--submissions`, the venue is cut or repeated to each size. Every repeat gets new ids and a
changed text, so that no reading comes from the cache.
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
from pathlib import Path
from typing import Any

_SHORTEST_PROSE = 200


def measure(notes: Path, before: Path, folder: Path) -> tuple[float, float]:
    """Seconds and gigabytes."""
    command = [sys.executable, "-m", "chairside", "report", notes, "--before", before]
    start = time.perf_counter()
    process = subprocess.Popen(
        [*command, "--out", folder / "reports"],
        env=os.environ | {"CHAIRSIDE_HOME": str(folder / "home")},
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The report failed.")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9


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
    arguments = parser.parse_args()
    whole = arguments.venue / "notes.jsonl.gz", next(arguments.venue.glob("before.*"))
    for size in arguments.submissions:
        with tempfile.TemporaryDirectory() as scratch:
            inputs = resize(*whole, size, Path(scratch)) if size else whole
            seconds, gigabytes = measure(*inputs, Path(scratch))
        print(f"{size or 'All'} submissions: {seconds:.0f} s, {gigabytes:.2f} GB", flush=True)


if __name__ == "__main__":
    main()
