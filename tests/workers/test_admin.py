import io
import json
import zipfile

import structlog
from click.testing import CliRunner
from support.openreview import ACCOUNT, CHAIRS, VENUE
from support.service import cli

from chairside.cli.main import main
from chairside.core.logs import start_logging
from chairside.plugin.service.urls import venue_slug
from chairside.workers.jobs import reporting

HEADER = (
    "Paper ID\tPaper Title\tReviewer Name\tReviewer Email\tReviewer Number\tQ1 (Overall rating)\n"
)


def export(path, *ratings):
    rows = (
        f"7\tA title\tSecret Name\tsecret{n}@example.org\t{n}\t{r}\n" for n, r in enumerate(ratings)
    )
    path.write_text(HEADER + "".join(rows))
    return path


def test_cmt_exports_are_uploaded_and_the_way_back_is_offered(service, url, tmp_path, home):
    now, before = export(tmp_path / "Reviews.txt", 5, 2), export(tmp_path / "Earlier.txt", 3, 2)
    (folder := tmp_path / "exports").mkdir()
    now.rename(folder / now.name)
    upload = ("upload", url, folder, "--venue", "Cmt2030", "--before", before)
    assert "for 1 submission" in cli(*upload)
    assert "for 0 submissions" in cli(*upload)
    service.settle()
    assert [thread.change for thread in service.venue("Cmt2030").threads()] == [2, 0]
    assert not any(b"Secret" in path.read_bytes() for path in home.rglob("*") if path.is_file())
    service.load_roster("email,role\npat@example.org,pc\n", "Cmt2030")
    response = service.browser("pat@example.org").get(f"/venues/{venue_slug('Cmt2030')}/cmt.zip")
    assert b"\n7\t" in zipfile.ZipFile(io.BytesIO(response.data)).read("cmt-chair-note.txt")


def test_an_upload_counts_what_it_holds_and_what_is_new(service, url, tmp_path):
    def upload(*arguments):
        return (
            CliRunner().invoke(main, ["upload", url, "--venue", "V", *map(str, arguments)]).output
        )

    reviews, papers = export(tmp_path / "Reviews.txt", 5, 2), tmp_path / "Papers.txt"
    papers.write_text(
        "Paper ID\tPaper Title\tAbstract\tAuthor Emails\n7\tA title\tOn x.\ta@example.org\n"
    )
    first = upload(reviews, papers, "--as-of", "2020-03-01T00:00Z")
    assert "holds 1 submission and 2 reviews" in first
    assert "new versions for 1 submission" in first
    assert "for 0 submissions" in upload(reviews, papers, "--as-of", "2020-03-02T00:00Z")
    assert "for 0 submissions" in upload(reviews)
    assert "for 1 submission" in upload(export(reviews, 5, 3))


def test_a_bad_upload_stores_nothing_and_says_why(service, url, tmp_path, monkeypatch):
    good, empty = export(tmp_path / "Reviews.txt", 5), tmp_path / "Empty.xls"
    empty.touch()
    upload = ("upload", url, "--venue", "Cmt2030")
    assert "upload. Empty.xls: the file is empty" in cli(*upload, empty, status=2)
    assert "with its offset" in cli(*upload, good, "--as-of", "yesterday", status=2)
    monkeypatch.setattr(service.settings, "max_upload_mb", 1e-4)
    assert "too large" in cli(*upload, good, status=2)
    monkeypatch.setattr(service.settings, "max_upload_mb", 1)
    service.configure("")
    monkeypatch.setenv("CHAIRSIDE_WEBHOOK_SECRET", cli("venue", "secret", VENUE).strip())
    assert "not good for that venue" in cli(*upload, good, status=2)
    assert list(service.status().venues) == [VENUE]


def test_a_submission_that_breaks_the_models_is_set_aside_alone(live, conference, monkeypatch):
    def assess(venue, *rest, assess=reporting.assess):
        if any(paper.id == "paper2" for paper in venue.papers):
            raise ValueError("Secret words from a review")
        return assess(venue, *rest)

    monkeypatch.setattr(reporting, "assess", assess)
    live.send([conference.revise(number, 1, rating=4) for number in (1, 2, 3)])
    while live.status().pending:
        live.work()
        live.let_time_pass()
    (failure,) = json.loads(cli("status", "--json"))["venues"][VENUE]["failures"]
    assert (failure["subject"], failure["set_aside"]) == ("paper2", True)
    assert failure["reason"].startswith("ValueError in test_admin.py, line")
    assert [live.reports()[f"paper{n}"].paper.ratings[0] for n in (1, 2, 3)] == [4, 1, 4]


def test_new_choices_renew_the_reports_and_a_new_schedule_does_not(live):
    live.configure('[digest]\nat = ["17:30"]\ntime_zone = "Asia/Tokyo"')
    assert live.status().pending == 0
    live.configure("show_acceptance = false")
    live.settle()
    assert {report.acceptance for report in live.reports().values()} == {None}


def test_logs_are_json_and_quote_no_exception(service, capsys, monkeypatch):
    monkeypatch.setattr("logging.root.handlers", [])
    start_logging(service.settings, "test")
    try:
        raise ValueError("Secret words from a review")
    except ValueError:
        structlog.get_logger("chairside").error("it broke", exc_info=True)
    line = capsys.readouterr().err
    assert json.loads(line)["error"].startswith("ValueError in")
    assert "Secret" not in line


def test_the_doctor_passes_a_sound_installation_and_writes_nothing(live, openreview, mailbox):
    report = cli("doctor")
    for part in ("database", "broker", "models", "mail", "OpenReview", f"{VENUE}: permissions"):
        assert f"ok     {part}:" in report
    assert mailbox.messages == []
    assert {route for route in openreview.calls if route.startswith("POST")} == {"POST /login"}


def test_the_doctor_names_each_fault(live, openreview, redis, monkeypatch):
    redis.kill()
    openreview.groups[CHAIRS]["members"].remove(ACCOUNT)
    monkeypatch.setenv("CHAIRSIDE_BROKER_URL", redis.url)
    monkeypatch.setenv("CHAIRSIDE_SMTP_SECURITY", "starttls")
    monkeypatch.setenv("CHAIRSIDE_WEBHOOK_SECRET", "whsec_")
    faults = [line for line in cli("doctor", status=1).splitlines() if line.startswith("fault")]
    assert [line.split()[1] for line in faults] == ["broker:", "secrets:", "mail:", f"{VENUE}:"]
    assert faults[-1].endswith("Have a program chair add it to that group.")


def test_a_store_is_refused_under_another_secret_key(live, monkeypatch):
    monkeypatch.setenv("CHAIRSIDE_SECRET_KEY", "another")
    assert "written with another key" in cli("link", "pat@example.org", status=2)
