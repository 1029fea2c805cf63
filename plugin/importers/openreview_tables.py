"""Reads the CSV files that OpenReview's guide has chairs write, and those of its consoles."""

import ast
import re
from collections import Counter
from contextlib import suppress

from ...core.errors import InputError
from ...core.records import Platform
from . import confidential
from .batch import FormLayout, ImportBatch, RawReview
from .decisions import NO_DECISION
from .files.cells import ID_COLUMNS, column_key, is_blank, plain_words
from .files.sources import clean
from .files.tables import Table, TableRow
from .format_reader import FormatReader
from .forms import wording
from .table import id_candidates

_OWN_COLUMNS = ("forum", "profileid", "")
_TEXTS = ("review", "mainreview", "summary", "papersummary", "weaknesses", "strengthsandweaknesses")
_CONSOLE_COLUMN = re.compile(r"numsubmitted|(?:average|avg)(?:rating|confidence)")
_WRAPPED_VALUE = re.compile(r"\{'(?:value|readers)':")
_GET_NOTES = "`chairside pull VENUE` fetches the reviews, with their responses and decisions."


class OpenReviewTables(FormatReader):
    marks = frozenset({"forum", "profileid", *_TEXTS})
    platform = Platform.OPENREVIEW

    def __init__(self, batch: ImportBatch) -> None:
        super().__init__(batch)
        self._consoles: dict[str, list[TableRow]] = {}

    def add_table(self, table: Table, earlier: bool) -> bool:
        source = table.source.name
        names = [plain_words(name) for name in table.header if column_key(name) != "decision"]
        is_rated, has_text = any(map(wording.OVERALL.search, names)), table.has(*_TEXTS)
        if table.has("forum") and any(map(_CONSOLE_COLUMN.match, table.columns)):
            self._consoles[source] = [] if earlier else list(table.all_lines())
        elif table.has(*ID_COLUMNS):
            return False
        elif table.has("forum") and (is_rated or has_text):
            self._add_reviews(table, earlier)
        elif id_candidates(table):
            return False
        elif table.has("profileid") or (is_rated and has_text):
            self._refuse_without_forum(source)
        else:
            return False
        return True

    def finish(self) -> None:
        """Take the titles and decisions that the guide's file lacks from a console's export."""
        for source, lines in self._consoles.items():
            known = [line for line in lines if _forum(line.get("forum")) in self.papers]
            for line in known:
                paper, decision = _forum(line.get("forum")), line.get("decision")
                self.papers[paper].describe(line.get("title"), line.get("abstract"))
                is_decided = column_key(decision) not in ("undefined", column_key(NO_DECISION))
                self.papers.decide(paper, decision if is_decided else "", source, line.place)
            if not known:
                cause = (
                    "it is the export of an OpenReview console, which has a row for each paper "
                    "and no single review"
                )
                self.batch.unusable.append(InputError(source, cause, _GET_NOTES))
        super().finish()

    def _refuse_without_forum(self, source: str) -> None:
        cause = "it has no forum or submission_id to say which paper a review is of"
        cure = (
            "Export it again with each review's forum in a column `forum`, as in \"Adding "
            f"submission information\" in OpenReview's guide, or add submission_id. {_GET_NOTES}"
        )
        self.batch.unusable.append(InputError(source, cause, cure))

    def _add_reviews(self, table: Table, earlier: bool) -> None:
        _realign(table)
        if table.rows and not table.preview("forum"):
            self._refuse_without_forum(table.source.name)
            return
        if earlier and not table.has("profileid"):
            cure = "Export both states with the column profileID, or give notes."
            raise table.error("nothing in it tells one review of a paper from another", cure)
        fields = {n: i for i, n in enumerate(table.header) if column_key(n) not in _OWN_COLUMNS}
        layout = FormLayout(wordings=tuple((name, name) for name in fields))
        counts: Counter[str] = Counter()
        raw_reviews = []
        for forum, line in table.lines(("forum",), self.batch.problems):
            paper = _forum(forum)
            counts[paper] += 1
            cells = {name: _unwrapped(line.cells[index]) for name, index in fields.items()}
            writer = self.batch.pseudonyms(line.get("profileid")) if line.get("profileid") else None
            # A position would shift between exports, so it is the last resort.
            label = self.batch.label_on(paper, writer) if writer else str(counts[paper])
            review = self.batch.review(paper, label, earlier, writer)
            answers = {name: text for name, (text, _) in cells.items() if not is_blank(text)}
            hidden = frozenset(name for name, (_, is_hidden) in cells.items() if is_hidden)
            raw = RawReview(review, answers, layout, line.source, line.place, hidden=hidden)
            raw_reviews.append(raw)
            if not earlier:
                self.papers[paper].url = f"https://openreview.net/forum?id={paper}"
        confidential.add_reviews(self.batch, raw_reviews)


def _forum(cell: str) -> str:
    """Return the id, also where the cell holds a link."""
    return cell.rpartition("id=")[2]


def _realign(table: Table) -> None:
    """Remove the empty cell without a heading that one of the guide's recipes writes."""
    rows, gap = list(table.rows), table.columns["forum"] + 1
    width = max(index for index, name in enumerate(table.header) if name) + 1
    is_longer = any(len(row.cells) > len(table.header) or any(row.cells[width:]) for row in rows)
    if is_longer and not any(any(row.cells[gap : gap + 1]) for row in rows):
        rows = [row._replace(cells=row.cells[:gap] + row.cells[gap + 1 :]) for row in rows]
    table.rows = rows


def _unwrapped(cell: str) -> tuple[str, bool]:
    """Return a cell's answer, and whether it is hidden. One recipe writes {'value': 6}."""
    if not _WRAPPED_VALUE.match(cell):
        return cell, False
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        field = dict(ast.literal_eval(cell))
        value = field.get("value", "")
        text = "; ".join(map(str, value)) if isinstance(value, list) else str(value)
        readers = map(str, field.get("readers", ["everyone"]))
        return clean(text), not any(name.endswith(("everyone", "/Authors")) for name in readers)
    return cell, True
