"""HotCRP's responses and comments. Text is kept only where the authors can read it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from hashlib import sha256

from ....core.records import AREA_CHAIR, Comment, Role
from ..batch import ImportBatch
from ..files.cells import column_key

LEFT_OUT = "drafts of comments, and comments for administrators alone"


@dataclass(frozen=True, kw_only=True)
class HotCrpComment:
    """A response or a comment as one download shows it."""

    paper: str
    key: str
    """The same in every download, and unique within the paper."""
    text: str = field(repr=False)
    address: str = field(repr=False)
    posted: datetime | None
    is_by_author: bool
    is_for_authors: bool


def response_key(response_round: str) -> str:
    """A paper has one response in each round, which answers all its reviews."""
    name = column_key(response_round)
    # The one unnamed round is "1" in some downloads and true in others.
    is_unnamed = name in ("", "1", "true")
    return "response" if is_unnamed else f"response-{sha256(name.encode()).hexdigest()[:6]}"


def as_records(
    batch: ImportBatch, postings: Iterable[HotCrpComment], signatures: Mapping[tuple[str, str], str]
) -> list[Comment]:
    """One comment for each key. `signatures` are by paper and by address in lower case."""
    comments: dict[str, Comment] = {}
    for posting in postings:
        id = f"{posting.paper}-{posting.key}"
        role, signature = Role.AUTHOR, ""
        if not posting.is_by_author:
            signature = signatures.get((posting.paper, posting.address.casefold()), "")
            role = Role.CHAIR if signature in ("", AREA_CHAIR) else Role.REVIEWER
        if posting.text:
            comments[id] = Comment(
                id=id,
                submission_id=posting.paper,
                at=batch.at,
                created=posting.posted,
                role=role,
                signature=signature,
                text=posting.text if posting.is_for_authors else "",
                is_withheld=not posting.is_for_authors,
                deleted=not posting.is_for_authors,
            )
    return list(comments.values())


def read_seconds(seconds: object) -> datetime | None:
    """One of HotCRP's times. It writes 0 or 1 for a time that is unknown or hidden."""
    try:
        return datetime.fromtimestamp(time, UTC) if (time := float(str(seconds))) > 1 else None
    except (ValueError, OverflowError, OSError):
        return None
