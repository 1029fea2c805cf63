"""Tells a venue's roles and stages from the names that it gives them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from ...core.db.key_value import KeyValueTable
from ...core.identifiers import Pseudonyms
from ...core.records import Audience

ROLES_KEY = "role_names"
"""Added to a note where its venue's settings are known."""
COMMITMENT_READERS = "Commitment_Readers"
"""The group through which ARR shares a paper's notes with the chairs of a conference."""

_CHAIRS = re.compile(
    rf"chair|editor|senior|meta.?reviewer|{COMMITMENT_READERS}|^(?:pcs?|s?acs?|spcs?)(?:$|[_\d])",
    re.IGNORECASE,
)
_ROLE = re.compile(r"(?:reviewers|chairs|editors|committee|authors|members)$", re.IGNORECASE)
_SENIORS = re.compile(r"senior.?(?:area|action|meta)|^sacs?$", re.IGNORECASE)
_REVIEWERS = re.compile(r"(?<!meta)(?<!meta.)reviewers?$|^program.?committee$", re.IGNORECASE)
_OTHER_ROLES = re.compile(
    rf"author|ethic|publication|program.?chair|in.?chief|^pcs?$|^secondary|{COMMITMENT_READERS}",
    re.IGNORECASE,
)
_AREA_CHAIRS = re.compile(
    r"area.?chairs$|(?:action|area|associate|handling).?editors$|senior.?program", re.IGNORECASE
)
# An anonymous group is named after its role, as in "Area_Chair_9bQx" or API v1's "Area_Chair1".
_MEMBER_SUFFIX = re.compile(r"_(?!(?:S?[AP]Cs?|Lead)$)[^\W_]{1,4}$|\d+$")
_OF_ONE_PAPER = re.compile(r"/[A-Za-z_]+\d+/[^/]+(?:/Submitted)?$")
# A forum's notes come together, and name the same few groups again and again.
_cached = lru_cache(maxsize=1024)


class RoleNames(NamedTuple):
    """A venue's names for the groups of each role.

    Venues choose their own: AAAI's "Area_Chairs" are its senior area chairs. So a role is
    recognised by its usual spellings only where no names are known for it.
    """

    reviewers: tuple[str, ...] = ()
    area_chairs: tuple[str, ...] = ()
    senior_area_chairs: tuple[str, ...] = ()
    program_chairs: tuple[str, ...] = ()

    @classmethod
    def from_json(cls, value: object) -> "RoleNames":
        if not isinstance(value, dict):
            return UNKNOWN_ROLES
        lists = {role: value.get(role) for role in cls._fields}
        return cls(**{k: tuple(map(str, v)) for k, v in lists.items() if isinstance(v, list)})

    def to_json(self) -> dict[str, list[str]]:
        return {role: list(groups) for role, groups in self._asdict().items()}

    def is_chair(self, group: str) -> bool:
        """Tell whether this is a group of chairs of any rank, or one member of such a group."""
        if _belongs_to(group, self.area_chairs + self.senior_area_chairs + self.program_chairs):
            return True
        return not _belongs_to(group, self.reviewers) and bool(_CHAIRS.search(own_name(group)))

    def is_area_chair(self, group: str) -> bool:
        """Tell whether this is the group of area chairs, or one member of it."""
        if self.area_chairs:
            return _belongs_to(group, self.area_chairs)
        role = _role_of(group)
        if self.is_senior(group) or _OTHER_ROLES.search(role):
            return False
        is_of_one_paper = _OF_ONE_PAPER.search(group) is not None
        return self.is_chair(group) if is_of_one_paper else bool(_AREA_CHAIRS.search(f"{role}s"))

    def is_senior(self, group: str) -> bool:
        if self.senior_area_chairs:
            return _belongs_to(group, self.senior_area_chairs)
        return _SENIORS.search(own_name(group)) is not None

    def is_all_reviewers(self, group: str) -> bool:
        role = _role_of(group)
        is_spelled_so = bool(_REVIEWERS.search(role)) and not _OTHER_ROLES.search(role)
        return _is_whole_role(group) and (is_spelled_so or _belongs_to(group, self.reviewers))


UNKNOWN_ROLES = RoleNames()


@_cached
def audience_of(
    roles: RoleNames, readers: tuple[str, ...], nonreaders: tuple[str, ...], is_decision: bool
) -> Audience:
    """Find the chairs who may read a note or a field. Without any readers, nothing is hidden."""
    is_public = not readers or "everyone" in readers or "~" in readers
    named = roles.area_chairs + roles.senior_area_chairs
    groups = set(readers).difference(nonreaders)
    admitted = [group for group in groups if _is_whole_role(group) or own_name(group) in named]
    if roles.area_chairs:
        has_chairs = set(map(_role_of, roles.area_chairs)) <= set(map(_role_of, admitted))
    else:
        # Such a venue's area chairs exist in the roster alone, so they read what its reviewers do.
        # A decision is released to each role separately.
        has_chairs = any(map(roles.is_area_chair, admitted))
        has_chairs |= not is_decision and any(map(roles.is_all_reviewers, admitted))
    # One barred member counts as the whole group, since we can't tell which chair they are.
    if (is_public or has_chairs) and not any(map(roles.is_area_chair, nonreaders)):
        return Audience.AREA_CHAIRS
    has_seniors = any(map(roles.is_senior, admitted))
    return Audience.SENIOR_AREA_CHAIRS if has_seniors else Audience.PROGRAM_CHAIRS


@_cached
def excludes_seniors(
    roles: RoleNames, readers: tuple[str, ...], nonreaders: tuple[str, ...]
) -> bool:
    """Tell whether a note names the area chairs as readers, and leaves their seniors out."""
    if not roles.senior_area_chairs:
        return False
    is_public = "everyone" in readers or "~" in readers
    is_left_out = any(map(roles.is_area_chair, readers)) and not any(map(roles.is_senior, readers))
    return (is_left_out and not is_public) or any(map(roles.is_senior, nonreaders))


def guess_role_names(
    readers: set[str], review_readers: set[str], review_signers: set[str], meta_signers: set[str]
) -> RoleNames:
    """Guess a venue's role names from the groups that read its notes, and that sign some of them.

    If several groups could be the area chairs', all count.
    """
    roles, reviewing = _paper_roles(readers), set(map(_role_of, review_signers))

    def possible_area_chairs(candidates: Iterable[str]) -> set[str]:
        return {
            role
            for role in candidates
            if not any(other.search(role) for other in (_REVIEWERS, _SENIORS, _OTHER_ROLES))
            and (role not in reviewing or _CHAIRS.search(role))
        }

    # Every rank of a paper's chairs reads its reviews, whatever the rank is called.
    chairs = possible_area_chairs(_paper_roles(review_readers))
    chairs = chairs or possible_area_chairs(filter(_CHAIRS.search, roles))
    seniors = set(filter(_SENIORS.search, roles))
    # Area chairs sign a meta-review anonymously, while their seniors sign as a whole group.
    if juniors := possible_area_chairs(map(_role_of, filter(is_anonymous, meta_signers))):
        others = set(filter(_CHAIRS.search, chairs - juniors))
        seniors = seniors or (others if len(others) == 1 else set())
    else:
        juniors = {"Area_Chair"} if seniors and "Area_Chair" in chairs else chairs
    return RoleNames(
        area_chairs=tuple(f"{role}s" for role in sorted(juniors)),
        senior_area_chairs=tuple(f"{role}s" for role in sorted(seniors)),
    )


def own_name(group: str) -> str:
    """Return the last part of a group's id."""
    return group.rpartition("/")[2]


@_cached
def label_of(group: str) -> str:
    """Return an anonymous group's name as people know it, such as "Reviewer k3Zp"."""
    return re.sub(r"^AnonReviewer ?", "Reviewer ", own_name(group).replace("_", " "))


def pseudonym_of(identity: str, pseudonyms: Pseudonyms) -> str:
    """Return a person's pseudonym. An identity that is one already is returned as it is."""
    return identity if re.fullmatch("[0-9a-f]{20}", identity) else pseudonyms(identity)


def is_person(identity: str) -> bool:
    """Tell a profile id or an email address from the id of a group."""
    return identity.startswith("~") or "@" in identity


def is_role(group: str) -> bool:
    """Tell whether a group is a role, such as all of a venue's reviewers, and not the venue."""
    return "/" in group and _ROLE.search(own_name(group)) is not None


def is_anonymous(group: str) -> bool:
    """Tell whether a group stands for one person on one paper, such as "Reviewer_k3Zp"."""
    return _OF_ONE_PAPER.search(group) is not None and not _is_whole_role(group)


@_cached
def _role_of(group: str) -> str:
    """Return the singular that a role's group and its members share, such as "Area_Chair"."""
    return _MEMBER_SUFFIX.sub("", own_name(group.removesuffix("/Submitted"))).removesuffix("s")


@_cached
def _is_whole_role(group: str) -> bool:
    return not is_person(group) and _MEMBER_SUFFIX.search(own_name(group)) is None


def _belongs_to(group: str, roles: Sequence[str]) -> bool:
    return _role_of(group) in map(_role_of, roles)


def _paper_roles(groups: Iterable[str]) -> set[str]:
    return {_role_of(one) for one in groups if _OF_ONE_PAPER.search(one) and _is_whole_role(one)}


REPORT_NAME = "Chair_Report"


@dataclass(frozen=True, slots=True, kw_only=True)
class VenueNames:
    """What a venue calls its roles and stages. Venues rename all of them, so none is assumed."""

    id: str
    title: str
    meta_invitation: str
    program_chairs: str
    submission_invitation: str
    submission: str
    authors: str
    reviewer_prefix: str
    chair_roles: tuple[str, ...]
    """The groups of a paper that hold its chairs. The senior area chairs' comes last."""
    conflict_invitations: tuple[str, ...]
    reviews: tuple[str, ...]
    other_replies: tuple[str, ...]
    """The rebuttal, the comment, the meta-review and the decision."""
    rating_field: str | None
    recommendation_field: str | None = None
    reviewer_roles: tuple[str, ...] = ("Reviewers",)
    """The groups of a paper that hold its reviewers."""
    secondary_area_chairs: str = "Secondary_Area_Chairs"
    ethics_chairs: str | None = None
    contact: str | None = None
    """The venue's own mail address, to which people can reply without learning who wrote."""
    reviewers_message: str | None = None
    area_chairs_message: str | None = None
    """The invitations for writing to a paper's people, with "{number}" in them."""
    has_area_chairs: bool = False
    takes_commitments: bool = False
    """Its papers were reviewed at ARR, and link to their forums there."""
    decisions: dict[str, str] = field(default_factory=dict)
    """The labels of its Decision form, with their meanings as in the config's `[decisions]`."""

    @classmethod
    def of(cls, group: Mapping[str, Any]) -> "VenueNames":
        """Read the names from the venue's group. Its other content can hold API keys."""
        venue, content = group["id"], group.get("content") or {}

        def setting(name: str, default: Any = None) -> Any:
            return (content.get(name) or {}).get("value") or default

        reviewers = setting("reviewers_name", "Reviewers")
        area_chairs = setting("area_chairs_name", "Area_Chairs")
        seniors = setting("senior_area_chairs_name", "Senior_Area_Chairs")
        program_chairs = setting("program_chairs_id", f"{venue}/Program_Chairs")
        submission = setting("submission_name", "Submission")
        other_paper_roles = setting("submission_area_chair_roles", [])
        roles = [*setting("area_chair_roles", []), *setting("senior_area_chair_roles", [])]
        conflicts = [
            setting("area_chairs_conflict_id", f"{venue}/{area_chairs}/-/Conflict"),
            setting("senior_area_chairs_conflict_id", f"{venue}/{seniors}/-/Conflict"),
            *(f"{venue}/{role}/-/Conflict" for role in roles),
            f"{program_chairs}/-/Conflict",
        ]
        recommendation = setting("meta_review_recommendation")
        reviews = setting("review_names", [setting("review_name", "Official_Review")])
        # A track with a stage of its own is named only here. The main stage comes first.
        reviews = dict.fromkeys([*reviews, *setting("source_submissions_query_mapping", {})])
        return cls(
            id=venue,
            title=setting("subtitle", venue),
            meta_invitation=setting("meta_invitation_id", f"{venue}/-/Edit"),
            program_chairs=program_chairs,
            submission_invitation=setting("submission_id", f"{venue}/-/{submission}"),
            submission=submission,
            authors=setting("authors_name", "Authors"),
            reviewer_prefix=setting("reviewers_anon_name", reviewers.removesuffix("s") + "_"),
            chair_roles=(*dict.fromkeys([area_chairs, *other_paper_roles]), seniors),
            conflict_invitations=tuple(dict.fromkeys(conflicts)),
            reviews=tuple(sorted(reviews, key=lambda name: name != "Official_Review")),
            other_replies=(
                setting("rebuttal_name", "Rebuttal"),
                "Official_Comment",
                setting("meta_review_name", "Meta_Review"),
                setting("decision_name", "Decision"),
            ),
            rating_field=rating if isinstance(rating := setting("review_rating"), str) else None,
            recommendation_field=recommendation if isinstance(recommendation, str) else None,
            reviewer_roles=(
                *dict.fromkeys([reviewers, *setting("submission_reviewer_roles", [])]),
            ),
            secondary_area_chairs=setting("secondary_area_chairs_name", f"Secondary_{area_chairs}"),
            ethics_chairs=setting("ethics_chairs_id"),
            contact=setting("contact"),
            reviewers_message=setting("reviewers_message_submission_id"),
            area_chairs_message=setting("area_chairs_message_submission_id"),
            has_area_chairs=bool(setting("area_chairs_name") or setting("area_chairs_id")),
            takes_commitments=bool(setting("commitments_venue")),
        )

    @property
    def roles(self) -> RoleNames:
        # The last release did not store `has_area_chairs`, but either of these shows it too.
        is_shown = self.area_chairs_message or self.chair_roles[0] != "Area_Chairs"
        return RoleNames(
            reviewers=self.reviewer_roles,
            area_chairs=self.chair_roles[:-1] if self.has_area_chairs or is_shown else (),
            senior_area_chairs=(self.senior_area_chairs,),
            program_chairs=(own_name(self.program_chairs),),
        )

    def anonymous_prefix(self, role: str) -> str:
        """Return how the names of a role's anonymous groups begin, such as "Reviewer_"."""
        is_main = role == self.reviewer_roles[0]
        return self.reviewer_prefix if is_main else role.removesuffix("s") + "_"

    @property
    def senior_area_chairs(self) -> str:
        return self.chair_roles[-1]

    @property
    def stages(self) -> dict[str, tuple[str, ...]]:
        """The invitations that set each of a submission's `Deadlines`."""
        rebuttal, comment, meta_review, decision = self.other_replies
        return {
            "reviews": self.reviews,
            "rebuttal": (rebuttal,),
            "discussion": (comment,),
            "meta_reviews": (meta_review,),
            "decisions": (decision,),
        }

    @property
    def report_invitation(self) -> str:
        return self.invitation(REPORT_NAME)

    def invitation(self, name: str) -> str:
        return f"{self.id}/-/{name}"

    def paper(self, number: int | str) -> str:
        """Return how the ids of a submission's groups and invitations begin."""
        return f"{self.id}/{self.submission}{number}"

    def split_group(self, group: str) -> tuple[str, str] | None:
        """Split the id of a paper's group into the paper's number and the group's own name."""
        match = re.fullmatch(rf"{re.escape(self.paper(''))}(\d+)/([^/]+)", group)
        return (match[1], match[2]) if match else None

    def authors_of(self, number: int) -> str:
        return f"{self.paper(number)}/{self.authors}"


CONNECTED = KeyValueTable("openreview_names", VenueNames)
"""A venue is connected, and so polled, for as long as it has an entry here."""
