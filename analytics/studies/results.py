"""What the studies find, as plain data that the web process can show without pandas.

Every number from the data is a `Cell`, and never part of a string. Titles, notes and findings are
the same words at any venue. So one place can correct all tests together, and one place can make all
figures safe to publish.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import sqrt
from statistics import NormalDist
from typing import Literal, Self

import numpy as np

from ...core.predictions import Integers

LEVEL = 0.05
"""The significance level of every test, so intervals are 95%."""
Z = NormalDist().inv_cdf(1 - LEVEL / 2)
MIN_SUPPORT = 10
"""Nothing is estimated from fewer cases, and no smaller count is published."""

Groups = Mapping[str, Mapping[str, str]]
"""The groups that a chair supplies: for each column, the value of each submission id."""
GROUP_FIGURES = {
    "submissions": "Submissions",
    "mean_rating": "Mean rating",
    "rating_gap": "Gap in ratings",
    "rise_gap": "Gap in the rise",
    "accepted": "Accepted",
    "acceptance_gap": "Gap in acceptance",
}
"""What a table of groups gives after each group's name: the key in JSON, and the heading."""


class CaseCount(int):
    """A count that remembers its cases, so that it is known which counts add up to which.

    Only such a count can be published. Arithmetic and storage turn it into a plain `int`.
    """

    cases: Integers
    """The hash of each case's key, which is the same in every study."""

    def __new__(cls, cases: Integers) -> Self:
        count = super().__new__(cls, len(cases))
        count.cases = cases
        return count

    @classmethod
    def of(cls, keys: Iterable[Hashable]) -> Self:
        """Count the keys. A submission's key is its id, and a review's is both their ids."""
        return cls(np.fromiter(map(hash, keys), np.int64))


class LeftOutCount(CaseCount):
    """A count of the cases that other figures leave out, such as withdrawn submissions.

    It tells nothing of any rating or decision, so no other figure is withheld to protect it.
    """


@dataclass(frozen=True, slots=True)
class Estimate:
    """An estimated number, usually with its 95% interval."""

    value: float
    support: int
    """The size of the smallest group that it rests on."""
    low: float | None = None
    high: float | None = None
    p: float | None = None
    """The p-value, if this is a test. The suite corrects it for the number of tests."""
    percent: bool = False
    reveals: tuple[int, ...] = field(default=(), compare=False)
    """The counts that can be worked out from it, such as the one by which a mean was divided."""

    @property
    def is_clear(self) -> bool:
        return self.p is not None and self.p <= LEVEL


@dataclass(frozen=True, slots=True)
class Share:
    """A share, kept as its two counts so that a public version can protect them."""

    hits: int
    total: int
    design_effect: float = 1.0
    """By how much the similarity of one paper's reviews inflates the variance. 0: no interval."""

    def estimate(self) -> Estimate:
        """Return the share with Wilson's interval, which is valid at 0% and 100% too."""
        share, pull = self.hits / self.total, Z**2 * self.design_effect / self.total
        centre = (share + pull / 2) / (1 + pull)
        reach = sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
        low, high = max(centre - reach, 0.0), min(centre + reach, 1.0)
        return Estimate(share, self.total, low, high, percent=True)


@dataclass(frozen=True, slots=True)
class Withheld:
    """Stands for a figure that describes too few cases, or that would give such a one back."""


Cell = int | Estimate | Share | Withheld | str | None
"""One figure of a study. An `int` is a count, and None is "too few to tell"."""


def as_estimate(cell: Cell) -> Estimate | None:
    """Convert any kind of number to an estimate. A cell without a number gives None."""
    match cell:
        case Share():
            return cell.estimate()
        case int(count):
            return Estimate(count, count)
        case Estimate():
            return cell
    return None


class MissingDataError(Exception):
    """A study can't run. The message tells the chair what it needs, and holds no figure."""


RowLabels = Literal["fixed", "steps", "names"]
ChartKind = Literal["dots", "curves", "bars", "grid", "rows"]
"""`bars` stand upright, and `rows` are horizontal bars, each followed by its number."""


@dataclass(frozen=True, slots=True)
class Chart:
    """How to draw a table. A chart has no data of its own, so it can't show more than the table."""

    kind: ChartKind
    axis: str
    """The title of the axis of values."""
    columns: tuple[str, ...] = ()
    """The columns to draw. `StudyResult.add_table` fills in all of them if none is given."""
    reference: float | None = None
    """Where to draw the line of "no effect"."""


@dataclass(frozen=True, slots=True)
class StudyTable:
    """A table of figures, which the page may also draw as a chart."""

    name: str
    title: str
    columns: list[str]
    rows: list[list[Cell]]
    """The first cell of each row is its label."""
    chart: Chart | None = None
    note: str = ""
    chart_only: bool = False
    """The page shows the chart without the numbers, which are in the CSV file."""
    labels: RowLabels = "fixed"
    """Where the rows' labels come from. Names that were found in the data, and the outer steps of
    an axis that was fitted to it, can reveal a single case, so a public version may hide them."""
    by: str = ""
    """For a table of groups, the column whose values they are."""


@dataclass(frozen=True, slots=True)
class SubmissionList:
    """The only part of an analysis that names submissions or people, one in each row."""

    name: str
    title: str
    columns: list[str]
    rows: list[list[str | int | float | None]]
    on_page: bool = True


@dataclass(frozen=True, slots=True)
class TestWording:
    """The verdicts on the figure `test`: that it is clearly above zero, below it, or neither."""

    test: str
    above: str
    below: str
    unclear: str
    fewest_cases: int = 100
    """With fewer, an unclear result is "too few to tell", since it says little about the effect."""


@dataclass(frozen=True, slots=True)
class StudyFinding:
    """One sentence about a study's figures."""

    topic: str
    """The words that follow "Too few to tell", when a figure in `text` has no value."""
    text: str
    """A format string whose fields name the study's figures. It follows the verdict, if any."""
    verdicts: TestWording | None = None
    headline: bool = False
    """Whether it belongs in the one-page report with which the analysis opens."""


@dataclass(frozen=True, slots=True, kw_only=True)
class StudyResult:
    """What one study found. The study computes its figures, and then adds findings and tables."""

    sample: dict[str, Cell]
    """How many reviews, submissions or people it is based on."""
    figures: dict[str, Cell]
    limits: str
    """What the study can't show."""
    at_acl: str = ""
    """What Gao et al. found at ACL 2018."""
    findings: list[StudyFinding] = field(default_factory=list)
    tables: list[StudyTable] = field(default_factory=list)
    listings: list[SubmissionList] = field(default_factory=list)
    quotes: bool = False
    """Whether it holds words that authors or reviewers wrote."""
    is_corrected: bool = False
    """Whether it has corrected its own tests and intervals for how many there are."""

    def add_finding(self, topic: str, text: str, *, headline: bool = False) -> None:
        self.findings.append(StudyFinding(topic, text, None, headline))

    def add_test(
        self,
        topic: str,
        text: str,
        *,
        test: str,
        above: str,
        below: str,
        unclear: str,
        fewest_cases: int = 100,
        headline: bool = False,
    ) -> None:
        """Add a finding that opens with a verdict on the figure `test`; see `TestWording`."""
        verdicts = TestWording(test, above, below, unclear, fewest_cases)
        self.findings.append(StudyFinding(topic, text, verdicts, headline))

    def add_table(
        self,
        name: str,
        title: str,
        columns: Sequence[str],
        rows: Iterable[Sequence[Cell]],
        chart: Chart | None = None,
        *,
        note: str = "",
        chart_only: bool = False,
        labels: RowLabels = "fixed",
        by: str = "",
    ) -> None:
        if chart and not chart.columns:
            chart = replace(chart, columns=tuple(columns[1:]))
        cells = [list(row) for row in rows]
        table = StudyTable(name, title, list(columns), cells, chart, note, chart_only, labels, by)
        self.tables.append(table)

    def add_listing(
        self,
        name: str,
        title: str,
        columns: Sequence[str],
        rows: Iterable[Sequence[str | int | float | None]],
        *,
        on_page: bool = True,
    ) -> None:
        cells = [list(row) for row in rows]
        self.listings.append(SubmissionList(name, title, list(columns), cells, on_page))

    def cells(self) -> Iterator[Cell]:
        yield from self.figures.values()
        yield from (cell for table in self.tables for row in table.rows for cell in row)

    def with_cells(self, change: Callable[[Cell], Cell]) -> "StudyResult":
        """Return a copy in which `change` has been applied to every cell."""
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
    """A study with its result, or with the reason why it could not run."""

    key: str
    title: str
    result: StudyResult | None = None
    lacks: str = ""
    """Why there is no result."""
    scope: str = ""
    """The part of the venue that it covers, if not all."""
    suffix: str = ""
    """Added to its key and file names, when the study is run again for another scale."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Analysis:
    """All the studies of one review cycle."""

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


@dataclass(frozen=True, slots=True)
class Measure:
    """A figure by which years can be compared, since it doesn't depend on the rating scale."""

    study: str
    figure: str
    label: str
    is_share: bool = True


MEASURES = (
    Measure("funnel", "acceptance_rate", "Accepted, of those submitted"),
    Measure("decisions", "accepted", "Accepted, of those reviewed"),
    Measure("punctuality", "on_time", "Reviews on time"),
    Measure("score_changes", "increase_share", "Ratings raised"),
    Measure("score_changes", "decrease_share", "Ratings lowered"),
    Measure("conformity", "toward_share", "Changes towards the co-reviewers"),
    Measure("conformity", "peer_effect", "Convergence, in points for each point", is_share=False),
    Measure(
        "influence", "causal_effect", "Peer influence, in points for each point", is_share=False
    ),
    Measure("crossings", "crossed", "Submissions that crossed the line"),
    Measure("agreement", "alpha_before", "Agreement before the rebuttal (alpha)", is_share=False),
    Measure("agreement", "alpha_final", "Agreement of the final ratings (alpha)", is_share=False),
    Measure("decisions", "follow_scores", "Decisions that follow the ratings"),
    Measure("audit", "found_share", "Reviews in which the audit found something"),
)


@dataclass(frozen=True, slots=True)
class Year:
    """One cycle, as far as it is compared with others."""

    name: str
    submissions: Cell
    reviews: Cell
    figures: dict[Measure, Cell]
    """A measure is absent if its study didn't run."""
    is_public: bool = False
    """Its figures have been made safe to publish already."""
    is_rounded: bool = False
    """An earlier release made it public by rounding its counts, which moved its shares too."""

    @property
    def label(self) -> str:
        return f"{self.name} (rounded)" if self.is_rounded else self.name
