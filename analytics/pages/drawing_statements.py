"""Cells and findings in words."""

from dataclasses import dataclass, field
from math import floor, log10
from string import Formatter

from ..studies.results import Analysis, Study, StudyFinding, StudyResult
from ..studies.results_values import MIN_SUPPORT, Cell, Estimate, Withheld, as_estimate

_TOO_FEW = "Too few to tell"
_WITHHELD = f"Withheld, since it would reveal a group of fewer than {MIN_SUPPORT}:"
_MOST_DIGITS = 3
# On fewer cases than this, finding no effect says more about the sample than about the effect.
_ENOUGH_TO_DOUBT = 100
# With fewer headlines than this there is room to open with every finding.
_ENOUGH_HEADLINES = 5
_MOST_OPEN_TOPICS = 5


@dataclass(frozen=True, slots=True)
class StudyStatement:
    finding: StudyFinding
    text: str
    is_answered: bool
    is_withheld: bool = False


@dataclass(frozen=True, slots=True)
class KeyFindings:
    """What a report says first."""

    answers: list[tuple[Study, str]]
    open_topics: list[str]
    withheld_topics: list[str] = field(default_factory=list)

    @property
    def too_few(self) -> str:
        return _summed_up(_TOO_FEW, self.open_topics)

    @property
    def withheld(self) -> str:
        return _summed_up(_WITHHELD, self.withheld_topics)


def _summed_up(lead: str, topics: list[str]) -> str:
    rest = ["and more, as each study says"] if topics[_MOST_OPEN_TOPICS:] else []
    return f"{lead} {'; '.join(topics[:_MOST_OPEN_TOPICS] + rest)}." if topics else ""


def opening(analysis: Analysis) -> KeyFindings:
    said = [(s, statements(s.result)) for s in analysis.studies if s.result]
    headlines = [(s, [each for each in group if each.finding.headline]) for s, group in said]
    if sum(each.is_answered for _, group in headlines for each in group) >= _ENOUGH_HEADLINES:
        said = headlines
    answers = [(s, " ".join(each.text for each in group if each.is_answered)) for s, group in said]
    unanswered = [each for _, group in said for each in group if not each.is_answered]
    return KeyFindings(
        [(s, f"In {s.scope}: {text}" if s.scope else text) for s, text in answers if text],
        list(dict.fromkeys(each.finding.topic for each in unanswered if not each.is_withheld)),
        list(dict.fromkeys(each.finding.topic for each in unanswered if each.is_withheld)),
    )


def statements(result: StudyResult) -> list[StudyStatement]:
    return [_statement(finding, result.figures) for finding in result.findings]


def _statement(finding: StudyFinding, figures: dict[str, Cell]) -> StudyStatement:
    names = {name for _, name, _, _ in Formatter().parse(finding.text) if name}
    too_few, cells = f"{_TOO_FEW} {finding.topic}", [figures[name] for name in names]
    if None in cells:
        return StudyStatement(finding, f"{too_few}.", is_answered=False)
    # A sentence with one number withheld may still have another that is worth quoting.
    if Withheld() in cells and not any(map(as_estimate, cells)):
        return StudyStatement(finding, f"{_WITHHELD} {finding.topic}.", False, is_withheld=True)
    text = finding.text.format(**{name: in_sentence(figures[name]) for name in names})
    verdicts = finding.verdicts
    if verdicts is None or (test := as_estimate(figures[verdicts.test])) is None:
        return StudyStatement(finding, text, is_answered=True)
    if test.is_clear:
        verdict = verdicts.above if test.value > 0 else verdicts.below
    elif test.support < _ENOUGH_TO_DOUBT:
        return StudyStatement(finding, f"{too_few}: {text}", is_answered=False)
    else:
        verdict = verdicts.unclear
    return StudyStatement(finding, f"{verdict}: {text}", is_answered=True)


def in_sentence(cell: Cell) -> str:
    if isinstance(cell, Withheld):
        return "[withheld]"
    value, interval = in_table(cell)
    return f"{value} ({interval})" if interval else value


def in_table(cell: Cell) -> tuple[str, str]:
    """The value, and its interval if it has one."""
    match cell:
        case str():
            return cell, ""
        case int(count):
            return f"{count:,}", ""
        case Withheld():
            return "withheld", ""
    estimate = as_estimate(cell)
    if estimate is None:
        return "too few", ""
    value, *interval = _numerals(estimate)
    return value, " to ".join(interval) if len(set(interval)) > 1 else ""


def numeral(number: float, digits: int, percent: bool = False) -> str:
    text = f"{round(number, digits) + 0.0:,.{digits}f}".replace("-", "−")
    return f"{text}%" if percent else text


def _numerals(estimate: Estimate) -> list[str]:
    """With the digits that its uncertainty deserves, less any zeros that all of them end in."""
    factor = 100 if estimate.percent else 1
    numbers = [factor * n for n in (estimate.value, estimate.low, estimate.high) if n is not None]
    reach = (numbers[2] - numbers[1]) / 6 if len(numbers) > 1 else abs(numbers[0]) / 10
    most = 1 if estimate.percent else _MOST_DIGITS
    deserved = min(max(-floor(log10(max(reach, 1e-9))), 0), most)
    exact = (d for d in range(deserved) if all(abs(round(n, d) - n) < 1e-9 for n in numbers))
    digits = next(exact, deserved)
    return [numeral(number, digits, estimate.percent) for number in numbers]
