"""The list of cases: the ethics flags and the breaches that reviewers have reported."""

import re

from ...core.report import FlagKind, FlagStatus
from .visit import Args, Context, ListPage, PageNotFoundError, Visit, page_number

_LISTS = {
    "open": (FlagStatus.OPEN, FlagStatus.REFERRED),
    "upheld": (FlagStatus.UPHELD,),
    "cleared": (FlagStatus.CLEARED,),
}
_CASES_A_PAGE = 100


def explains_ethics(heading: str) -> bool:
    """Tell whether a review's answer under this heading says what an ethics concern is."""
    words = heading.lower()
    is_explanation = "ethic" in words and re.search("detail|concern|comment|explan|descri", words)
    return bool(is_explanation) and not re.search("confidential|private|chair", words)


def cases_page(visit: Visit, args: Args) -> Context:
    cases = [
        (entry, flag)
        for entry in visit.overview.active
        for flag in (*entry.flags, *entry.cleared_cases)
        if flag.reason.kind is FlagKind.CASE
    ]
    # An accepted submission with an open case is the most pressing, and a rejected one the least.
    cases.sort(key=lambda case: {True: 0, None: 1, False: 2}[case[0].accepted])
    lists = {name: [c for c in cases if c[1].status in own] for name, own in _LISTS.items()}
    if (shown := args.get("list", "open")) not in lists:
        raise PageNotFoundError
    size = _CASES_A_PAGE if visit.live else max(len(cases), 1)
    return {
        "overview": visit.overview,
        "lists": lists,
        "shown": shown,
        "list_page": ListPage(lists[shown], page_number(args), size),
    }
