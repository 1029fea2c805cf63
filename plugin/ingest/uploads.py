"""Takes an export from the browser through its steps: fetched, read, confirmed and stored.

The steps run in a thread of the web process, and not as jobs. A job would need the password and
the raw files, with their names and confidential answers, to be put into the store.
"""

import secrets
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import NamedTuple

import structlog
from sqlalchemy import Connection

from ...core.codec import digest
from ...core.config import VenueConfig
from ...core.db.accounts import load_chair, save_roster
from ...core.db.database import Store
from ...core.db.jobs import JobKind
from ...core.db.venues import (
    is_stored,
    load_in_batches,
    load_submissions,
    save_venue,
    stored_config,
)
from ...core.errors import ChairsideError, describe_fault
from ...core.identifiers import Pseudonyms
from ...core.permissions import Chair, Viewer
from ...core.progress_callback import Advance
from ...core.records import Submission
from ...core.settings import Settings
from ...core.temp_folders import remove_abandoned, scratch_folder
from ..openreview.client import Client, Login
from ..openreview.pull import pull_venue
from ..service import committee
from ..service.connecting import connect
from ..service.roster import read_chair
from .config_changes import configure
from .dispatch import read_files
from .importing import import_inputs
from .removals import Extent
from .upload_preview import UploadPreview, describe_batch, submissions_in

log = structlog.get_logger(__name__)

WAIT_FOR_CHAIR = timedelta(hours=1)
"""After this long without a step, an upload's files are deleted."""


@dataclass(frozen=True, slots=True)
class UploadSummary:
    """What an export changed among the submissions that its chair may see."""

    by_submission: list[tuple[Submission, list[str]]]
    totals: Counter[str]
    notices: list[str]


@dataclass(kw_only=True)
class Upload:
    """One export on its way into the store."""

    chair: Chair
    venue: str
    is_new: bool
    stored_config: VenueConfig
    """The venue's settings when the upload began."""
    config: VenueConfig
    """Those settings, with the chair's corrections."""
    folder: Path
    cleanup: ExitStack
    id: str = field(default_factory=lambda: secrets.token_hex(16))
    paths: list[Path] = field(default_factory=list)
    before: Path | None = None
    assignments: Path | None = None
    extent: Extent | None = None
    own_conflicts: str = ""
    """As the owner typed them for a new venue. They can be checked only once it has been read."""
    can_follow: bool = False
    """It is a whole venue from OpenReview, which the service's own account may be able to poll."""

    is_busy: bool = False
    stage: str = "Starting"
    done: int = 0
    total: int | None = None
    refusal: str = ""
    needs_profile_id: bool = False
    preview: UploadPreview | None = None
    changes: UploadSummary | None = None
    expiry: threading.Timer | None = None

    def start_stage(self, description: str, total: int | None) -> Advance:
        self.stage, self.done, self.total = description, 0, total

        def advance(count: int) -> None:
            self.done += count

        return advance


class Uploads:
    """The uploads that this web process has in hand."""

    def __init__(self, settings: Settings, store: Store, wake: Callable[[JobKind], None]) -> None:
        self._settings, self._store, self._wake = settings, store, wake
        self._pseudonyms = Pseudonyms(settings.key())
        self._by_id: dict[str, Upload] = {}
        self._lock = threading.Lock()
        remove_abandoned(settings.path(""))

    def begin(self, chair: Chair, venue: str, *, is_new: bool) -> Upload:
        """Start an upload, with an empty folder for its files."""
        with self._store.reading() as connection:
            config = stored_config(connection, venue)
        cleanup = ExitStack()
        folder = cleanup.enter_context(scratch_folder(self._settings.path("")))
        upload = Upload(
            chair=chair,
            venue=venue,
            is_new=is_new,
            stored_config=config,
            config=config,
            folder=folder,
            cleanup=cleanup,
        )
        self._by_id[upload.id] = upload
        self._expire_later(upload)
        return upload

    def find(self, id: str, chair_id: str) -> Upload | None:
        upload = self._by_id.get(id)
        return upload if upload and upload.chair.id == chair_id else None

    def discard(self, upload: Upload) -> None:
        """Delete the files and forget the upload, unless a step is still at work on it."""
        with self._lock:
            if not upload.is_busy:
                self._by_id.pop(upload.id, None)
                upload.cleanup.close()

    def discard_all_of(self, venue: str) -> None:
        for upload in [one for one in self._by_id.values() if one.venue == venue]:
            self.discard(upload)

    def read(self, upload: Upload, login: Login | None = None) -> None:
        """Start to read the files. With a `login`, they are first fetched from OpenReview."""

        def steps() -> None:
            if login:
                self._fetch(upload, login)
            self._read(upload)

        self._run(upload, steps)

    def correct(self, upload: Upload, config: VenueConfig, *, keep: bool, follow: bool) -> None:
        """Start to read the files again with these settings, and to `keep` them if all is clear."""

        def steps() -> None:
            if config != upload.config:
                upload.config = config
                self._read(upload)
            if keep and upload.preview and upload.preview.is_settled:
                self._keep(upload, follow and upload.can_follow)

        self._run(upload, steps)

    def _run(self, upload: Upload, steps: Callable[[], None]) -> None:
        """Run the steps in a thread, and keep any error on the upload for its page to show."""

        def work() -> None:
            try:
                steps()
            except ChairsideError as error:
                upload.refusal = str(error)
            except Exception as error:
                log.error("upload failed", exc_info=True)
                unknown = "Something went wrong. The service's log has the details."
                upload.refusal = describe_fault(error) or unknown
            if upload.changes or not (upload.preview or upload.needs_profile_id):
                upload.cleanup.close()
            self._expire_later(upload)
            upload.is_busy = False

        with self._lock:
            # A double click sends the form twice.
            if upload.is_busy or upload.changes:
                return
            upload.is_busy, upload.refusal = True, ""
        upload.start_stage("Starting", None)
        threading.Thread(target=work, daemon=True).start()

    def _expire_later(self, upload: Upload) -> None:
        if upload.expiry:
            upload.expiry.cancel()
        upload.expiry = threading.Timer(WAIT_FOR_CHAIR.total_seconds(), self.discard, [upload])
        upload.expiry.daemon = True
        upload.expiry.start()

    def _fetch(self, upload: Upload, login: Login) -> None:
        """Pull the venue from OpenReview into the upload's folder."""
        upload.paths = [upload.folder / "OpenReview.jsonl"]
        pulled = pull_venue(
            self._settings,
            self._store,
            upload.venue,
            upload.paths[0],
            login=login,
            config=upload.config,
            progress=upload.start_stage,
        )
        if upload.is_new:
            aliases = tuple(dict.fromkeys((*pulled.chair.aliases, *upload.chair.aliases)))
            upload.chair = replace(upload.chair, role=pulled.chair.role, aliases=aliases)
            upload.can_follow = not pulled.is_partial
        elif upload.config.partial:
            # A paper that was taken from an area chair must go from their pages too.
            upload.extent = Extent.WHOLE

    def _read(self, upload: Upload) -> None:
        """Read the upload's files, and make the preview that the chair confirms."""
        files = upload.paths, upload.before, upload.assignments
        now = datetime.now(UTC)
        batch = read_files(*files, upload.config, self._pseudonyms, upload.start_stage, as_of=now)
        upload.start_stage("Working out the review form", None)
        submissions = submissions_in(batch)
        if upload.is_new:
            is_unknown = upload.chair.profile_id is None
            upload.needs_profile_id = is_unknown and committee.is_from_openreview(submissions)
            if upload.needs_profile_id:
                return
            upload.chair = _with_typed_conflicts(upload, submissions)
        with self._store.reading() as connection:
            viewer = self._viewer(connection, upload)
            submissions += load_submissions(connection, upload.venue, with_deleted=True).values()
        upload.preview = describe_batch(batch, _conflicted(viewer, submissions))

    def _viewer(self, connection: Connection, upload: Upload) -> Viewer:
        """Return the chair as the roster has them now. Raise if they may no longer go on."""
        if upload.is_new and is_stored(connection, upload.venue):
            raise ChairsideError(f"There is a venue called {upload.venue} already.")
        listed = load_chair(connection, upload.venue, upload.chair.id)
        if not upload.is_new and (listed is None or listed.role is not upload.chair.role):
            raise ChairsideError("Your role in this venue has changed.")
        return Viewer.of(listed or upload.chair, self._pseudonyms)

    def _keep(self, upload: Upload, follow: bool) -> None:
        """Store the upload and sum up what it has changed, or else start to follow the venue."""
        store, venue = self._store, upload.venue
        with store.reading() as connection:
            viewer = self._viewer(connection, upload)
            stored = load_submissions(connection, venue, with_deleted=True)
        if follow:
            self._follow(upload)
            return
        earlier = [] if upload.is_new else _load_states(store, venue)
        notices = [] if upload.is_new else self._apply_corrections(upload)
        imported = import_inputs(
            store,
            venue,
            upload.paths,
            pseudonyms=self._pseudonyms,
            before=upload.before,
            assignments=upload.assignments,
            config=upload.config if upload.is_new else None,
            extent=upload.extent,
            progress=upload.start_stage,
            untouched=_conflicted(viewer, list(stored.values())),
            ensure_venue=partial(_ensure_venue, upload),
        )
        self._wake(JobKind.REPORT)
        later = _load_states(store, venue, imported.changed)
        hidden = _conflicted(viewer, [state.submission for state in (*earlier, *later)])
        old, new = (
            {one.submission.id: one for one in states if one.submission.id not in hidden}
            for states in (earlier, later)
        )
        notices = [] if hidden or upload.is_new else [*notices, *imported.notices]
        upload.changes = _compare(old, new, imported.changed, notices)

    def _apply_corrections(self, upload: Upload) -> list[str]:
        """Store what the chair has corrected, and leave the settings that others may have set."""
        corrected = {
            key: getattr(upload.config, key)
            for key in ("form", "tracks", "decisions")
            if getattr(upload.config, key) != getattr(upload.stored_config, key)
        }
        if not corrected:
            return []
        with self._store.writing() as connection:
            _ensure_venue(upload, connection, upload.venue)
            configured = configure(connection, upload.venue, VenueConfig(**corrected))
        if configured.has_erased:
            self._store.compact()
        return [notice for notice in configured.notices if notice.startswith("Deleted")]

    def _follow(self, upload: Upload) -> None:
        """Have the service poll the venue with its own account, in place of storing the file."""
        with Client(self._settings, self._store) as client:
            names = client.read_names(upload.venue)
            if names is None or not client.has_chair_rights(names):
                raise ChairsideError(
                    "This service's own OpenReview account can't follow the venue. Make it a "
                    "program chair there, or keep the venue without following it."
                )
        with self._store.writing() as connection:
            configure(connection, names.id, upload.config)
            committee.set_roster(connection, names.id, [upload.chair], self._pseudonyms)
            connect(connection, names)
        self._wake(JobKind.POLL)
        upload.changes = UploadSummary([], Counter(), [])


def _ensure_venue(upload: Upload, connection: Connection, venue: str) -> None:
    """Create a new venue together with its first chair. One that was purged must not come back."""
    if upload.is_new and not is_stored(connection, venue):
        save_venue(connection, venue)
        save_roster(connection, venue, [upload.chair])
    if load_chair(connection, venue, upload.chair.id) is None:
        raise ChairsideError("The venue has been purged, or you are not one of its chairs.")


def _with_typed_conflicts(upload: Upload, submissions: list[Submission]) -> Chair:
    """Return the owner's line on a new venue's roster, with the conflicts that they typed."""
    chair = upload.chair
    fields = {"email": chair.email, "role": chair.role, "conflicts": upload.own_conflicts}
    typed = read_chair("Your conflicts", fields, committee.known_names(submissions))
    return replace(chair, conflicts=typed.conflicts)


def _conflicted(viewer: Viewer, submissions: list[Submission]) -> set[str]:
    return {one.id for one in submissions if viewer.rights_on(one).has_conflict}


class _PaperState(NamedTuple):
    """What a summary compares of a paper. A large venue's texts would fill the memory."""

    submission: Submission
    ratings: dict[str, float | None]
    text_digests: dict[str, str]
    decision: str | None


def _load_states(store: Store, venue: str, ids: set[str] | None = None) -> list[_PaperState]:
    return [
        _PaperState(
            paper.submission,
            {thread.id: thread.review.rating for thread in paper.threads},
            {thread.id: digest(thread.review.text) for thread in paper.threads},
            paper.decision.label if paper.decision else None,
        )
        for batch in load_in_batches(store, venue, ids)
        for paper in batch.papers
    ]


def _compare(
    old: dict[str, _PaperState], new: dict[str, _PaperState], changed: set[str], notices: list[str]
) -> UploadSummary:
    by_submission, totals = [], Counter[str]()
    for id, paper in (old | new).items():
        if id in changed and (counts := _count_changes(old.get(id), new.get(id))):
            totals += counts
            by_submission.append((paper.submission, list(counts)))
    return UploadSummary(by_submission, totals, notices)


def _count_changes(old: _PaperState | None, new: _PaperState | None) -> Counter[str]:
    """Count what differs between two states of a paper, under the heading of each kind."""
    if new is None:
        return Counter(["Removed submissions"])
    before = old or _PaperState(new.submission, {}, {}, None)
    both = before.ratings.keys() & new.ratings.keys()
    counts = Counter(
        {
            "New submissions": int(old is None),
            "New reviews": len(new.ratings.keys() - both),
            "Changed ratings": sum(before.ratings[id] != new.ratings[id] for id in both),
            "Edited reviews": sum(before.text_digests[id] != new.text_digests[id] for id in both),
            "Removed reviews": len(before.ratings.keys() - both),
            "New or changed decisions": int(before.decision != new.decision),
        }
    )
    return +counts or Counter(["Other changes, such as rebuttals or assignments"])
