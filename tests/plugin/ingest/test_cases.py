"""`chairside report` on inputs in the shape of real exports. See cases/README.md."""

import csv
import html
import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from chairside.cli.main import main

pytestmark = pytest.mark.slow

CASES = sorted(path.parent for path in Path(__file__).parent.glob("cases/*/expected.json"))
AUDIT_FINDINGS = {"source", "note"}


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def plain(text):
    return " ".join(html.unescape(re.sub(r"<[^<>]*>", "", text)).casefold().split())


def number(row):
    return int(row["number"] or row["submission_id"])


def is_changed(review):
    now, before = review["rating"], review["rating_before"]
    return bool(now and before) and float(now) != float(before)


def observe(out, message, expected):
    """What the report gives for each key. Of a list of strings, those that behave as listed."""
    said = plain(message)
    found = {"message_has": [s for s in expected.get("message_has", ()) if plain(s) in said]}
    if not (out / "reviews.csv").exists():
        return found
    reviews, submissions = rows(out / "reviews.csv"), rows(out / "submissions.csv")
    files = {path: path.read_text(errors="replace") for path in out.rglob("*") if path.is_file()}
    pages = plain(" ".join(text for path, text in files.items() if path.suffix == ".html"))
    everything = " ".join([message, pages, *files.values()]).casefold()
    owed = rows(out / "chase.csv") if any(key.startswith("owed") for key in expected) else []
    sides = {number(row): row["side"] for row in submissions} if "above" in expected else {}
    given = {row["number"]: row["reasons"].split(";") for row in submissions}
    return found | {
        "submissions": len(submissions),
        "reviews": len(reviews),
        "accepted": sum(row["accepted"] == "1" for row in submissions),
        "responses": sum(row["has_response"] == "1" for row in reviews),
        "ratings": sorted(float(row["rating"]) for row in reviews if row["rating"]),
        "changed": sum(map(is_changed, reviews)),
        "above": [n for n in expected.get("above", ()) if sides.get(n) in ("above", "tied")],
        "owed_reviews": sorted(number(row) for row in owed if row["owes"] == "review"),
        "owed_meta_reviews": sorted(number(row) for row in owed if row["owes"] == "meta_review"),
        "reasons": {
            paper: [reason for reason in reasons if reason in given[paper]]
            for paper, reasons in expected.get("reasons", {}).items()
        },
        "shows": [text for text in expected.get("shows", ()) if plain(text) in pages],
        "never": [text for text in expected.get("never", ()) if text.casefold() not in everything],
    }


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_report_is_as_expected(case, tmp_path):
    expected = json.loads((case / "expected.json").read_text())
    files = list((case / "input").iterdir())
    given = files[0] if len(files) == 1 else case / "input"
    arguments = ["report", str(given), "--out", str(tmp_path)]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == expected.pop("exit"), result.output
    found = observe(tmp_path, result.output.replace(str(case), ""), expected)
    checked = expected.keys() - AUDIT_FINDINGS
    assert {key: found.get(key) for key in checked} == {key: expected[key] for key in checked}
