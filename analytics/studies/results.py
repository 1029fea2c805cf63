"""What the studies find. Plain data, so that the web process can show it without pandas.

Figures go into cells and nowhere else. Titles, notes and findings are the same words at any venue,
so a public version needs to protect only the cells, and the labels of a table's rows.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from .results_values import Cell


class MissingDataError(Exception):
    """A study can't run. The message tells the chair what it needs, and holds no figure."""


@dataclass(frozen=True, slots=True)
class Chart:
    """How to draw a table. A chart has no data of its own, so it can't show more than the table."""

    kind: Literal["dots", "curves", "bars", "grid", "rows"]
    """Rows are lying bars, each with its number."""
    axis: str
    columns: tuple[str, ...]
    reference: float | None = None
    """Where to draw the line of "no effect"."""


@dataclass(frozen=True, slots=True)
class StudyTable:
    name: str
    title: str
    columns: list[str]
    rows: list[list[Cell]]
    """Each starts with its label."""
    chart: Chart | None = None
    note: str = ""
    chart_only: bool = False
    """The page shows the chart without the numbers, which are in the CSV file."""
    labels: Literal["fixed", "steps", "names"] = "fixed"
    """Whether a label tells anything by itself. The outer steps of an axis that was fitted to the
    data do, and so do names that were found in it."""


@dataclass(frozen=True, slots=True)
class SubmissionList:
    """The only part of an analysis that names submissions. Each row starts with one's id."""

    name: str
    title: str
    columns: list[str]
    rows: list[list[str | float | None]]
    on_page: bool = True


@dataclass(frozen=True, slots=True)
class TestWording:
    """The words for each outcome of the test in the study's figure `test`."""

    test: str
    above: str
    below: str
    unclear: str


@dataclass(frozen=True, slots=True)
class StudyFinding:
    topic: str
    """Completes "Too few to tell ...", which is said when a figure in `text` has no value."""
    text: str
    """With the names of the study's figures as fields. It follows the verdict, if there is one."""
    verdicts: TestWording | None = None
    headline: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class StudyResult:
    sample: dict[str, Cell]
    figures: dict[str, Cell]
    findings: list[StudyFinding]
    tables: list[StudyTable]
    limits: str
    """What the study can't show."""
    at_acl: str = ""
    """What Gao et al. found at ACL 2018."""
    listings: list[SubmissionList] = field(default_factory=list)
    quotes: bool = False
    """It holds words that authors or reviewers wrote."""

    def cells(self) -> Iterator[Cell]:
        yield from self.figures.values()
        yield from (cell for table in self.tables for row in table.rows for cell in row)

    def with_cells(self, change: Callable[[Cell], Cell]) -> "StudyResult":
        return replace(
            self,
            sample={name: change(cell) for name, cell in self.sample.items()},
            figures={name: change(cell) for name, cell in self.figures.items()},
            tables=[
                replace(table, rows=[[change(cell) for cell in row] for row in table.rows])
                for table in self.tables
            ],
        )


@dataclass(frozen=True, slots=True)
class Study:
    key: str
    title: str
    result: StudyResult | None = None
    lacks: str = ""
    """Why there is no result."""
    scope: str = ""
    """The part of the venue that it covers, if not all."""
    suffix: str = ""
    """Tells its keys and files from those of the same study of another scale."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Analysis:
    venue: str
    submissions: Cell
    reviews: Cell
    tests: int
    """How many tests the p-values are corrected for."""
    notes: list[str]
    studies: list[Study]
    audience: Literal["chairs", "public"] = "chairs"
    lacks_earlier_scores: bool = False
    """No change of a score can be told, so the studies of the rebuttal are missing."""
