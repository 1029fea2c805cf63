import io

from openpyxl import load_workbook
from support.factories import review, submission
from support.reports import report_on

from chairside.analytics.pages.exports import (
    ExportTable,
    forums_of,
    review_rows,
    reviews_table,
    tables_as_workbook,
)

FORUM = "https://openreview.net/forum?id=p1"


def book_of(*tables, url=FORUM):
    content = tables_as_workbook(tables, forums_of([report_on(submission(url=url)).entry()]))
    return load_workbook(io.BytesIO(content))


def test_text_stays_text_and_numbers_stay_numbers():
    values = [
        "=1+1",
        "Étude 研究",
        "007",
        "#N/A",
        "-2zfgNS917",
        "<r><t>&</r>",
        "{=1}",
        -1.5,
        3,
        None,
    ]
    unfit = ["a\0b\ufffe", "x" * 40_000, float("nan")]
    rows = [{"value": value, "kept": 1} for value in values + unfit]
    cells = book_of(ExportTable("any", ["value", "kept"], rows))["any"]["A"][1:]
    assert [cell.value for cell in cells] == [*values, "ab", "x" * 32_767, None]
    assert {cell.data_type for cell in cells[:5]} == {"s"}


def test_every_table_is_a_sheet_whose_submissions_link_to_their_forums():
    reviews = reviews_table(review_rows(report_on(submission(), review(1))), [])
    chase = ExportTable(
        "chase", ["role", "submission_id"], [{"submission_id": id} for id in ("x", "p1")]
    )
    book = book_of(reviews, chase)
    assert book.sheetnames == ["reviews", "chase"]
    assert dict(zip(*book["reviews"].values, strict=True))["reviewer"] == "Reviewer 1"
    assert book["reviews"]["A2"].hyperlink.target == book["chase"]["B3"].hyperlink.target == FORUM
    assert book["chase"]["B2"].hyperlink is None
    assert book_of(reviews, url="file:///etc/hosts")["reviews"]["A2"].hyperlink is None
