"""Neither the number of processes nor what an earlier run left behind may change a byte."""

import json

import pytest
from support.service import cli

from chairside.workers import one_shot, pipeline
from chairside.workers.demo.simulation import write_simulated_cycle


@pytest.fixture
def report(tmp_path, monkeypatch):
    monkeypatch.setattr(pipeline, "BATCH_SIZE", 4)
    monkeypatch.setattr(one_shot, "_WORTH_A_POOL", 1)
    files = write_simulated_cycle(tmp_path, 14)

    def report(name, *options):
        out = tmp_path / name
        cli("report", files.notes, "--before", files.before, "--out", out, *options)
        return {str(p.relative_to(out)): p.read_bytes() for p in out.rglob("*") if p.is_file()}

    report.notes = files.notes
    return report


def forget_cache(home):
    for path in home.glob("cache.db*"):
        path.unlink()


def test_any_number_of_processes_gives_the_same_files(report, home):
    alone = report("alone", "--jobs", 1)
    forget_cache(home)
    assert report("shared", "--jobs", 2) == alone


def test_a_rerun_does_only_what_changed_and_equals_a_fresh_run(report, home, monkeypatch):
    report("first", "--jobs", 1)
    notes = list(map(json.loads, report.notes.read_text().splitlines()))
    edited = next(note for note in notes if note["id"] == "sim00003r1")
    edited["content"]["weaknesses"]["value"] = "The **proof** of Theorem 2 is wrong."
    # A rating that others have given too leaves the inferred scale as it is.
    edited["content"]["rating"]["value"] = 4 if edited["content"]["rating"]["value"] == 7 else 7
    report.notes.write_text("".join(f"{json.dumps(note)}\n" for note in notes))
    extracted = []
    extract = pipeline._extract_features

    def recording(papers, *rest):
        extracted.extend(paper.id for paper in papers)
        return extract(papers, *rest)

    monkeypatch.setattr(pipeline, "_extract_features", recording)
    indexed, keys_of = [], pipeline.keys_of
    monkeypatch.setattr(pipeline, "keys_of", lambda d, *a: indexed.append(d.id) or keys_of(d, *a))
    rerun = report("second", "--jobs", 1)
    assert set(extracted) == set(indexed) == {"sim00003"}
    forget_cache(home)
    assert report("fresh", "--jobs", 1) == rerun
