import csv
import gzip
import json
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.audit_findings import among_others, audit_findings, thread
from support.factories import TEN_POINTS, submission

import chairside
from chairside.core.audit import AuditFinding
from chairside.core.codec import decode, encode
from chairside.core.report import Reason
from chairside.core.venue import Paper
from chairside.model.audit.matcher import load_checks
from chairside.model.audit.wording import check_wording

PIECES = ["[cite: 1]", "I raise my score to 8", "desk reject", "TBD", "the", '"', ". ", "\n\n", " "]


def all_audit_findings(thread):
    paper = Paper(submission=submission(), scale=TEN_POINTS, threads=(thread,))
    return check_wording(paper, thread)


def test_an_ordinary_review_raises_nothing():
    assert all_audit_findings(thread(rating=2, before=2, comments=["I keep my score."])) == ()


def test_findings_can_be_stored():
    text = among_others("The paper exceeds the page limit [cite: 3].")
    found = all_audit_findings(thread(text, comments=["I raise my score to 8."]))
    assert len(found) == 3
    assert tuple(decode(AuditFinding, encode(finding)) for finding in found) == found


@given(st.lists(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join), max_size=3))
def test_spans_lie_within_any_text(answers):
    odd = thread(dict(zip(["Summary", "Weaknesses", "Questions"], answers, strict=False)), rating=1)
    for finding in all_audit_findings(odd):
        start, end = finding.span
        first, last = finding.mark or finding.span
        assert 0 <= start <= first <= last <= end <= len(odd.review.text)


@pytest.mark.parametrize("piece", ["i not ", "my score ", "the paper template ", "[cite: ", "a"])
def test_endless_repetition_is_read_to_its_end(piece):
    text = f"{piece * 10_000}.\n\nThe paper exceeds the page limit."
    assert [finding.kind for finding in all_audit_findings(thread(text))] == [
        Reason.POLICY_VIOLATION
    ]


def test_real_faults_are_found_and_their_look_alikes_are_not(shared_data, tmp_path):
    with (shared_data / "labels" / "review_faults.csv").open() as file:
        reasons = {check.reason for check in load_checks()}
        labels = [row for row in csv.DictReader(file) if row["fault"] in reasons]
    papers = {row["submission_id"] for row in labels}
    with gzip.open(shared_data / "venues" / "iclr2026-part" / "notes.jsonl.gz", "rb") as notes:
        lines = [line for line in notes if json.loads(line).get("forum") in papers]
    (tmp_path / "notes.jsonl").write_bytes(b"".join(lines))
    raised = {
        (thread.id, finding.kind)
        for paper in chairside.load(tmp_path / "notes.jsonl").papers
        for thread in paper.threads
        for finding in check_wording(paper, thread)
    }
    total = Counter((row["fault"], row["present"]) for row in labels)
    found = Counter(
        (row["fault"], row["present"])
        for row in labels
        if (row["review_id"], row["fault"]) in raised
    )
    share = {group: found[group] / count for group, count in total.items()}
    assert share["chatbot_residue", "1"] >= 0.9
    assert share["declined", "1"] >= 0.7
    assert share["alarm", "1"] >= 0.8
    assert share["alarm", "0"] <= 0.25


def test_the_last_word_is_read_like_a_comment():
    own = thread(rating=4, before=4)
    own = replace(own, review=replace(own.review, last_word="Thanks. I raise my score to 5."))
    (finding,) = audit_findings(Reason.PROMISE_NOT_KEPT, own)
    assert finding.quote(own) == "I raise my score to 5."
