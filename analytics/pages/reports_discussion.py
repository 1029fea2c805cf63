"""All of a submission's comments in the order of their posting, and where the page shows each."""

from dataclasses import dataclass

from ...core.records import Comment, Role
from ...core.venue import Paper, Thread

_WRITERS = {
    Role.AUTHOR: "Authors",
    Role.REVIEWER: "A reviewer",
    Role.CHAIR: "A chair",
    Role.PUBLIC: "Public comment",
}


@dataclass(frozen=True, slots=True)
class Post:
    comment: Comment
    anchor: str
    thread: Thread | None
    """The review under which it stands in full. None for one on the submission itself."""


class Discussion:
    def __init__(self, paper: Paper) -> None:
        placed: dict[str, tuple[Comment, Thread | None]] = {}
        for thread in paper.threads:
            for comment in (*thread.direct_responses, *thread.discussion):
                placed.setdefault(comment.id, (comment, thread))
        for comment in (*paper.general_responses, *paper.other_comments):
            placed.setdefault(comment.id, (comment, None))
        in_order = sorted(placed.values(), key=lambda pair: (pair[0].posted, pair[0].id))
        self._posts = {
            comment.id: Post(comment, f"comment-{number}", thread)
            for number, (comment, thread) in enumerate(in_order, start=1)
        }
        self.posts = list(self._posts.values())

    @property
    def is_worth_listing(self) -> bool:
        """One response under each review, and nothing else, has no order to show."""
        return any(p.thread is None or p.comment.role is not Role.AUTHOR for p in self.posts)

    def post(self, comment: Comment) -> Post:
        return self._posts[comment.id]

    def parent(self, comment: Comment) -> Post | None:
        return self._posts.get(comment.parent_id or "")


def writer_of(comment: Comment) -> str:
    """Authors and members of the public who sign by name have a reviewer's kind of alias."""
    is_on_the_panel = comment.role in (Role.REVIEWER, Role.CHAIR)
    return comment.signature if is_on_the_panel and comment.signature else _WRITERS[comment.role]
