"""Made-up exports in each platform's layout, and the way to read them back."""

import csv
import io
import json
from xml.sax.saxutils import quoteattr

import openpyxl
import xlwt

from chairside.core.assembly import assemble
from chairside.core.config import VenueConfig
from chairside.core.identifiers import Pseudonyms
from chairside.plugin.ingest.dispatch import read_inputs

PSEUDONYMS = Pseudonyms(b"for tests")
VENUE = "Conf.org/2030/Conference"
START = 1_893_456_000_000
DAY = 86_400_000
REVIEWER_COLUMNS = [
    "Paper ID",
    "Paper Title",
    "Reviewer Name",
    "Reviewer Email",
    "Reviewer Number",
    "Created",
    "Last Modified",
]
NAMES = {1: "Ann Lee", 2: "Bo Wu", 3: "Will Young"}


def read(*paths, before=None, as_of=None, **config):
    """The venue and the export."""
    config = VenueConfig(**config)
    export = read_inputs(paths, before=before, config=config, pseudonyms=PSEUDONYMS, as_of=as_of)
    return assemble(export.records, export.facts, config), export


def threads(venue):
    return {thread.id: thread for thread in venue.threads()}


def note(id, kind, content, paper=1, by="Reviewer_k3Zp", replyto=None, on=1, **fields):
    """An API v2 note. A dict in `content` is taken as a whole field, with its readers."""
    forum, is_submission = f"paper{paper}", kind == "Submission"
    path = VENUE if is_submission else f"{VENUE}/Submission{paper}"
    return {
        "id": id,
        "forum": forum,
        "replyto": None if is_submission else replyto or forum,
        "number": paper,
        "invitations": [f"{path}/-/{kind}", f"{VENUE}/-/Edit"],
        "signatures": [by if by.startswith("~") else f"{VENUE}/Submission{paper}/{by}"],
        "readers": ["everyone"],
        "tcdate": START + on * DAY,
        "tmdate": START + on * DAY,
        "content": {k: v if isinstance(v, dict) else {"value": v} for k, v in content.items()},
    } | fields


def paper_note(paper=1, **content):
    content = {"title": f"Paper {paper}"} | content
    return note(f"paper{paper}", "Submission", content, paper, by="Authors", on=0)


def review_note(id="r1", rating=6, **fields):
    content = {"review": f"The method of {id} is sound.", "rating": rating, "confidence": 4}
    return note(id, "Official_Review", content, **fields)


def as_v1(v2):
    v1 = {key: value for key, value in v2.items() if key != "invitations"}
    content = {key: field.get("value") for key, field in v2["content"].items()}
    return v1 | {"invitation": v2["invitations"][0], "content": content}


def write_notes(path, notes):
    path.write_text("".join(json.dumps(note) + "\n" for note in notes), encoding="utf-8")
    return path


def cmt_reviews(questions, *answers):
    """Rows of a Reviews export, three to a paper. A question ending in "#" has a value column."""
    header = list(REVIEWER_COLUMNS)
    for number, wording in enumerate(questions, start=1):
        header.append(f"Q{number} ({wording.removesuffix('#')})")
        if wording.endswith("#"):
            header.append(f"Q{number} ({wording[:-1]} - Value)")
    rows = [header]
    for index, given in enumerate(answers):
        paper, number = index // 3 + 1, index % 3 + 1
        time = f"3/{number}/2030 6:05:09 PM -08:00"
        person = [NAMES[number], f"person{number}@example.org", number]
        rows.append([paper, f"Paper {paper}", *person, time, time, *given])
    return rows


def spreadsheetml(sheets):
    """CMT's own `.xls`, piece by piece, so that a large one never has to fit in memory."""
    namespace = '"urn:schemas-microsoft-com:office:spreadsheet"'
    yield f'<?xml version="1.0" encoding="utf-8"?>\r\n<Workbook xmlns={namespace} '
    yield f"xmlns:ss={namespace}>"
    for track, rows in sheets.items():
        yield f"<Worksheet ss:Name={quoteattr(track[:31])}><Table><Row>{_cell(track)}</Row>\r\n"
        for index, row in enumerate(rows):
            opening = "<Row>" if index else '<Row ss:Index="3">'
            yield f"{opening}{''.join(map(_cell, row))}</Row>\r\n"
        yield "</Table></Worksheet>"
    yield "</Workbook>"


def _cell(value):
    text = str(value).replace("]]>", "]]]]><![CDATA[>")
    return f'<Cell><Data ss:Type="String"><![CDATA[{text}]]></Data></Cell>'


def write_cmt(path, rows, container="xml"):
    """`rows` is one sheet, or a dict of sheets by track."""
    sheets = rows if isinstance(rows, dict) else {"Main": rows}
    path.parent.mkdir(parents=True, exist_ok=True)
    if container == "xml":
        with path.open("w", encoding="utf-8", newline="") as file:
            file.writelines(spreadsheetml(sheets))
    elif container == "xls":
        book = xlwt.Workbook()
        for track, rows in sheets.items():
            sheet = book.add_sheet(track[:31])
            for y, row in enumerate([[track], [], *rows]):
                for x, value in enumerate(row):
                    sheet.write(y, x, value)
        book.save(str(path))
    elif container == "xlsx":
        book = openpyxl.Workbook(write_only=True)
        for track, rows in sheets.items():
            sheet = book.create_sheet(track[:31])
            for row in [[track], [], *rows]:
                sheet.append(row)
        book.save(path)
    else:
        ((track, rows),) = sheets.items()
        write_table(path, [[track], [], *rows], delimiter={"csv": ",", "tsv": "\t"}[container])
    return path


def write_table(path, rows, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    path.write_bytes(text.getvalue().encode(encoding))
    return path


def pdf(*lines):
    """A one-page PDF with these lines of plain text."""
    stream = "BT /F1 12 Tf 72 720 Td 14 TL " + " ".join(f"({line}) Tj T*" for line in lines) + " ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R"
        "/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
        f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
    ]
    body, offsets = "%PDF-1.4\n", ""
    for number, content in enumerate(objects, start=1):
        offsets += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    index = f"xref\n0 5\n0000000000 65535 f \n{offsets}trailer\n<</Size 5/Root 1 0 R>>\n"
    return f"{body}{index}startxref\n{len(body)}\n%%EOF\n".encode()
