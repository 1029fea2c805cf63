"""What a venue calls its roles and stages. Venues rename all of them, so none is assumed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ...core.db.key_value import KeyValueTable
from .names_roles import RoleNames, own_name

REPORT_NAME = "Chair_Report"


@dataclass(frozen=True, slots=True, kw_only=True)
class VenueNames:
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
        """From the venue's group. Its content can hold API keys, so only these names are kept."""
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
        """What the names of a role's anonymous groups begin with, such as "Reviewer_"."""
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
        """What the ids of a submission's groups and invitations begin with."""
        return f"{self.id}/{self.submission}{number}"

    def authors_of(self, number: int) -> str:
        return f"{self.paper(number)}/{self.authors}"


CONNECTED = KeyValueTable("openreview_names", VenueNames)
"""A venue is connected, and so polled, for as long as it has an entry here."""
