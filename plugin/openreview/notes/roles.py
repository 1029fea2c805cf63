"""What OpenReview's groups stand for, as a note's signers and readers. Venues rename them all."""

import re
from collections.abc import Sequence
from functools import lru_cache

from ....core.pseudonyms import Pseudonyms
from ....core.records import Audience

_CHAIRS = re.compile(r"chair|editor|senior|meta.?reviewer|^(?:pcs?|s?acs?|spcs?)(?:$|[_\d])", re.I)
_ROLE = re.compile(r"(?:reviewers|chairs|editors|committee|authors|members)$", re.IGNORECASE)
_SENIORS = re.compile(r"senior.?(?:area|action|meta)|^sacs?$", re.IGNORECASE)
_NOT_ON_THE_PANEL = re.compile(
    r"authors|ethic|publication|program.?chair|in.?chief|^pcs$", re.IGNORECASE
)
_ONE_MEMBER = re.compile(r"(?:reviewer|chair|editor|committee|member)(?:_\w{1,4}|\d+)$", re.I)
_PANEL = re.compile(
    r"reviewers$|area.?chairs$|(?:action|area|associate|handling).?editors$|program.?committee",
    re.IGNORECASE,
)
_OF_ONE_PAPER = re.compile(r"/[A-Za-z_]+\d+/[^/]+(?:/Submitted)?$")
# A forum's notes come together, and name the same few groups again and again.
_recalled = lru_cache(maxsize=1024)


def own_name(group: str) -> str:
    return group.rpartition("/")[2]


@_recalled
def label_of(group: str) -> str:
    """An anonymous group as people know it, such as "Reviewer k3Zp"."""
    return re.sub(r"^AnonReviewer ?", "Reviewer ", own_name(group).replace("_", " "))


def pseudonym_of(identity: str, pseudonyms: Pseudonyms) -> str:
    """In a pulled or stored note it is a pseudonym already."""
    return identity if re.fullmatch("[0-9a-f]{20}", identity) else pseudonyms(identity)


def is_person(identity: str) -> bool:
    return identity.startswith("~") or "@" in identity


@_recalled
def is_chair(group: str, venue: str) -> bool:
    return group == venue or _CHAIRS.search(own_name(group)) is not None


@_recalled
def is_area_chair(signature: str) -> bool:
    """One of a paper's own, under their anonymous name. Senior ones sign as their whole group."""
    is_secondary = own_name(signature).lower().startswith("secondary")
    is_own = _OF_ONE_PAPER.search(signature) is not None
    return is_own and not is_secondary and _holds_an_area_chair(signature)


def includes_seniors(readers: Sequence[str]) -> bool:
    return any(one == "everyone" or _SENIORS.search(own_name(one)) for one in readers)


def is_role(group: str) -> bool:
    """Such as all of a venue's reviewers, as against the venue itself."""
    return "/" in group and _ROLE.search(own_name(group)) is not None


def audience_of(readers: Sequence[str], nonreaders: Sequence[str]) -> Audience:
    """Without any readers, the source says nothing, and so hides nothing."""
    is_barred = any(map(_holds_an_area_chair, nonreaders))
    if not is_barred and (not readers or any(map(_is_panel, readers))):
        return Audience.AREA_CHAIRS
    if any(_SENIORS.search(own_name(group)) for group in set(readers) - set(nonreaders)):
        return Audience.SENIOR_AREA_CHAIRS
    return Audience.PROGRAM_CHAIRS


@_recalled
def _holds_an_area_chair(group: str) -> bool:
    """One member counts as the whole group, since we can't tell which chair they are."""
    panel = _ONE_MEMBER.sub(lambda member: re.split(r"[_\d]", member[0])[0] + "s", group)
    return _is_panel(panel) and _CHAIRS.search(own_name(panel)) is not None


@_recalled
def _is_panel(group: str) -> bool:
    """Area chairs or wider. What all of a paper's reviewers may read, its area chair may too."""
    name = own_name(group)
    if group in ("everyone", "~"):
        return True
    others = (_SENIORS, _NOT_ON_THE_PANEL, _ONE_MEMBER)
    if is_person(group) or any(pattern.search(name) for pattern in others):
        return False
    return bool(_OF_ONE_PAPER.search(group) or _PANEL.search(name))
