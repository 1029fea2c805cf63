"""Installs the hook: a script by which OpenReview tells the service of each edit at once.

Saving a stage resets what was set for single papers, so that is looked for first.
"""

import json
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from openreview import tools
from openreview.api import Group, Invitation, Note

from ...core.errors import ChairsideError
from .client import PAGE_SIZE, Client
from .names import VenueNames
from .notes.note import Json

_THREADS_A_PAGE = 250
_REFERENCE = re.compile(r"\$\{\d+/content/(\w+)/value\}")
_SET_BY_THE_SERVER = {
    *("id", "domain", "invitations", "parentInvitations", "number", "version", "details"),
    *("tcdate", "tmdate", "mdate", "tauthor"),
}
_LONGEST_ANSWER_KEPT = 200


@dataclass(frozen=True, slots=True, kw_only=True)
class LostSetting:
    """A setting of one paper that saving its stage would undo."""

    paper: str
    item: str
    """An invitation's id, or a note's."""
    setting: str
    now: object
    afterwards: object
    """Either is None where the setting is absent."""

    def __str__(self) -> str:
        now, afterwards = (self._describe(value) for value in (self.now, self.afterwards))
        return f"{self.paper}, {self.item}: {self.setting} is {now}, and becomes {afterwards}"

    def _describe(self, value: object) -> str:
        if value is None:
            return "unset"
        if self.setting.endswith("date") and isinstance(value, int):
            return f"{value} ({time.strftime('%Y-%m-%d %H:%M', time.gmtime(value // 1000))} UTC)"
        return json.dumps(value)


def find_losses(
    client: Client, names: VenueNames, stages: Sequence[Json], is_ignored: Callable[[Json], bool]
) -> list[LostSetting]:
    """Work out what single papers would lose if these stages were saved. Nothing is written.

    A stage is a parent invitation with a template. Whenever it is saved, OpenReview builds every
    paper's own invitation anew from the template, deletes those of papers that the stage no longer
    covers, and gives the notes under them the template's readers. openreview-py has that script, as
    `venue/process/invitation_edit_process.py`.

    Scripts among the `postprocesses` for which `is_ignored` holds don't count.
    """
    if not stages:
        return []
    venue = Group.from_json(client.find("groups", names.id) or {"id": names.id})
    query = {"invitation": names.submission_invitation, "domain": names.id, "details": "replies"}
    pages = client.pages(query, None, _THREADS_A_PAGE)
    papers = [_without_prose(thread) for page in pages for thread in page]
    return [
        loss
        for stage in stages
        for loss in _Rebuild(stage, venue, names, is_ignored).losses(client, papers)
    ]


@dataclass(frozen=True, slots=True)
class _Rebuild:
    """Predicts how OpenReview would rebuild the papers' invitations from one stage."""

    stage: Json
    venue: Group
    names: VenueNames
    is_ignored: Callable[[Json], bool]

    def losses(self, client: Client, papers: Sequence[Json]) -> Iterator[LostSetting]:
        """Yield what the rebuild would change in the papers' invitations and in their notes."""
        template = self.stage["edit"]["invitation"]
        values_by_child = {}
        for paper, subject in self._covered(papers):
            values = self._template_values(paper, subject)
            child = _filled(template, values)
            values_by_child[child.get("id")] = values
            yield from self._note_losses(child, paper, subject)
        query = {"invitation": self.stage["id"], "domain": self.names.id}
        query |= {"expired": True, "trash": True}
        for page in client.pages(query, None, PAGE_SIZE, collection="invitations"):
            for child in page:
                if child["id"] in values_by_child:
                    rebuilt = _filled(template, values_by_child[child["id"]])
                    changes = _differences(self._settings(child), self._settings(rebuilt))
                    yield from (self._loss(child, *change) for change in changes)
                elif _is_open(child):
                    yield self._loss(child, "the invitation", "open", "deleted")

    def _covered(self, papers: Sequence[Json]) -> Iterator[tuple[Json, Json]]:
        """Yield each paper that gets an invitation, with the note that the invitation is for."""
        stage = Invitation.from_json(deepcopy(self.stage))
        active = self.venue.get_content_value("submission_venue_id")
        source = {"venueid": [active]} | tools.get_invitation_source(stage, self.venue)
        # Once decisions are out, a stage for the active papers covers the decided ones instead.
        if not any(_answer(paper, "venueid") in source["venueid"] for paper in papers):
            source["venueid"] = [self.names.id, self.venue.get_content_value("rejected_venue_id")]
        stage.content, stage.edit = {"source": {"value": source}}, None
        for paper in (paper for paper in papers if _answer(paper, "venueid")):
            submission = Note.from_json(paper)
            for subject in _replies(paper) if "reply_to" in source else [paper]:
                reply = None if subject is paper else Note.from_json(subject)
                # With the venue and the replies at hand, it needs no client.
                if tools.should_match_invitation_source(None, stage, submission, reply, self.venue):
                    yield paper, subject

    def _template_values(self, paper: Json, subject: Json) -> Json:
        """Return the values that OpenReview fills into the template for one paper or reply."""
        notes = {note["id"]: note for note in (paper, *_replies(paper))}
        answered = notes.get(subject.get("replyto"), {})
        number = subject.get("number")
        values = {
            "noteId": paper["id"],
            "noteNumber": paper["number"],
            "noteReaders": self._note_readers(subject),
            "replyto": subject["id"],
            "replyNumber": number,
            "replytoSignatures": _signer(subject),
            "replytoReplytoSignatures": _signer(answered),
            "invitationPrefix": f"{subject['invitations'][0].replace('/-/', '/')}{number}",
        }
        return {
            name: values[name] for name in values.keys() & self.stage["edit"].get("content", ())
        }

    def _note_readers(self, subject: Json) -> list[str]:
        """Return the readers that a venue with an ethics review keeps beside the template."""
        setting, number = self.venue.get_content_value, str(subject.get("number"))
        listed = _answer(self.stage, "review_readers") or _answer(self.stage, "comment_readers")
        readers = [one.replace("{number}", number) for one in listed or () if one != "{signatures}"]
        is_public = "everyone" in readers and not _answer(self.stage, "reader_selection")
        if is_public or not _answer(subject, "flagged_for_ethics_review"):
            return readers
        if self.stage["id"] != self.names.invitation(setting("meta_review_name")):
            paper = f"{self.names.id}/{self.names.submission}{number}"
            readers.append(f"{paper}/{setting('ethics_reviewers_name')}")
        if setting("release_submissions_to_ethics_chairs"):
            readers.append(setting("ethics_chairs_id"))
        return readers

    def _settings(self, child: Json) -> Json:
        scripts = [
            entry for entry in child.get("postprocesses") or () if not self.is_ignored(entry)
        ]
        # At this level a parameter is one that the rebuild leaves unset.
        return {
            name: value
            for name, value in {**child, "postprocesses": scripts}.items()
            if name not in _SET_BY_THE_SERVER and not (isinstance(value, dict) and "param" in value)
        }

    def _note_losses(self, child: Json, paper: Json, subject: Json) -> Iterator[LostSetting]:
        """Yield the changes of access to the notes that were posted under one invitation."""
        rules = child.get("edit", {}).get("note", {})
        readers = rules.get("readers", [])
        # OpenReview leaves readers that a note's writer chose, and publishes no hidden paper.
        if "param" in readers or ("everyone" in readers and "everyone" not in subject["readers"]):
            return
        for note in (paper, *_replies(paper)):
            if child.get("id") in note["invitations"]:
                for setting, now, afterwards in _access_changes(note, rules):
                    yield LostSetting(
                        paper=f"{self.names.submission}{paper['number']}",
                        item=f"note {note['id']}",
                        setting=setting,
                        now=now,
                        afterwards=afterwards,
                    )

    def _loss(self, child: Json, setting: str, now: object, afterwards: object) -> LostSetting:
        paper = child["id"].removeprefix(f"{self.names.id}/").partition("/")[0]
        return LostSetting(
            paper=paper, item=child["id"], setting=setting, now=now, afterwards=afterwards
        )


def _access_changes(note: Json, rules: Json) -> Iterator[tuple[str, object, object]]:
    """Yield each list of readers or writers that `rules` would reset, with old and new value."""

    def resolved(groups: object) -> list[str]:
        listed = groups if isinstance(groups, list) else []
        return list(dict.fromkeys(_signer(note) if "signatures" in one else one for one in listed))

    reset = {
        name: groups for name in ("readers", "writers") if (groups := resolved(rules.get(name)))
    }
    if "readers" in reset and reset["readers"] != note.get("readers") and "nonreaders" in rules:
        reset["nonreaders"] = resolved(rules["nonreaders"])
    for name, groups in reset.items():
        yield from _differences(note.get(name), groups, name)
    for name, field in rules.get("content", {}).items():
        if field.get("readers") and name in note.get("content", ()):
            now = note["content"][name].get("readers")
            yield from _differences(now, resolved(field["readers"]), f"content.{name}.readers")


def _differences(now: Any, afterwards: Any, path: str = "") -> Iterator[tuple[str, object, object]]:
    if isinstance(now, dict) and isinstance(afterwards, dict):
        for name in sorted(now.keys() | afterwards.keys()):
            yield from _differences(
                now.get(name), afterwards.get(name), f"{path}.{name}".lstrip(".")
            )
    elif _comparable(now) != _comparable(afterwards):
        yield path, now, afterwards


def _comparable(value: object) -> object:
    """Normalise a setting: an empty one is as good as none, and groups have no order."""
    if value in ("", [], {}):
        return None
    is_names = isinstance(value, list) and all(isinstance(item, str) for item in value)
    return set(value) if isinstance(value, list) and is_names else value


def _filled(template: Any, values: Mapping[str, Any]) -> Any:
    """Put the values in place of references such as `${2/content/noteNumber/value}`."""
    if isinstance(template, dict):
        return {name: _filled(part, values) for name, part in template.items()}
    if isinstance(template, list):
        items = []
        for part in template:
            filled = _filled(part, values)
            items += filled if isinstance(part, str) and isinstance(filled, list) else [filled]
        return items
    if not isinstance(template, str):
        return template
    if whole := _REFERENCE.fullmatch(template):
        return values.get(whole[1], template)
    return _REFERENCE.sub(lambda match: str(values.get(match[1], match[0])), template)


def _without_prose(thread: Json) -> Json:
    """Empty the thread's long answers, so that a large venue fits in memory."""
    for note in (thread, *_replies(thread)):
        for field in note.get("content", {}).values():
            if isinstance(field.get("value"), str) and len(field["value"]) > _LONGEST_ANSWER_KEPT:
                field["value"] = ""
    return thread


def _is_open(child: Json) -> bool:
    has_expired = "expdate" in child and child["expdate"] < time.time() * 1000
    return not has_expired and not child.get("ddate")


def _replies(paper: Json) -> list[Json]:
    return list(paper.get("details", {}).get("replies", ()))


def _signer(note: Json) -> str:
    return str(next(iter(note.get("signatures", ())), ""))


def _answer(item: Json, name: str) -> Any:
    return (item.get("content") or {}).get(name, {}).get("value")


_MARKER = "# Installed by Chairside."
_SECRET_FIELD = "chairside_webhook_secret"

# It runs on OpenReview's servers after every edit. Reviewers may be able to read it, so the secret
# stays in the parent invitation. It sends ids alone, and must never make the edit look failed.
_SCRIPT = """\
def process(client, edit, invitation):
    {marker} `chairside hook remove` takes it out again.
    import base64, hashlib, hmac, json, time
    import requests
    try:
        secret = client.get_invitation({parent!r}).content[{field!r}]['value']
        body = json.dumps(dict(domain={venue!r}, id=edit.note.id))
        now = str(int(time.time()))
        signed = '.'.join([edit.id, now, body]).encode()
        mac = hmac.new(base64.b64decode(secret[len('whsec_'):]), signed, hashlib.sha256)
        headers = {{
            'content-type': 'application/json',
            'webhook-id': edit.id,
            'webhook-timestamp': now,
            'webhook-signature': 'v1,' + base64.b64encode(mac.digest()).decode(),
        }}
        requests.post({url!r}, data=body, headers=headers, timeout=5)
    except Exception as error:
        print('Chairside was not told, and will find this edit when it polls:', type(error))
"""


class LossError(ChairsideError):
    """Saving the stages would undo what was set for single papers."""

    def __init__(self, losses: Sequence[LostSetting]) -> None:
        lines = (
            "Nothing was changed, since OpenReview would undo these settings of single papers:",
            *(f"  {loss}" for loss in losses),
            "Polling works without the hook. To go on and lose them, add --discard-paper-settings.",
        )
        super().__init__("\n".join(lines))
        self.losses = losses


OnLosses = Callable[[Sequence[LostSetting]], None]
"""Called before anything is saved, if something would be lost. By returning, it consents."""


def refuse_losses(losses: Sequence[LostSetting]) -> None:
    raise LossError(losses)


def install_hook(
    client: Client, names: VenueNames, url: str, secret: str, on_losses: OnLosses = refuse_losses
) -> list[str]:
    """Add the script to the stages that are set up, and return their invitations' ids."""
    parents, field = _parents(client, names), {"value": secret, "readers": [names.id]}
    wanted = {}
    for parent in parents:
        script = _SCRIPT.format(
            marker=_MARKER, parent=parent["id"], field=_SECRET_FIELD, venue=names.id, url=url
        )
        wanted[parent["id"]] = [*_other_scripts(parent), {"script": script}]
    outdated = [
        parent
        for parent in parents
        if _scripts(parent) != wanted[parent["id"]]
        or (parent.get("content") or {}).get(_SECRET_FIELD) != field
    ]
    if losses := find_losses(client, names, outdated, is_ignored=_is_ours):
        on_losses(losses)
    for parent in outdated:
        _save(client, names, parent["id"], wanted[parent["id"]], field)
    return list(wanted)


def remove_hook(
    client: Client, names: VenueNames, on_losses: OnLosses = refuse_losses
) -> list[str]:
    """Take the script out of the stages, and return the ids of those that had it."""
    hooked = [parent for parent in _parents(client, names) if any(map(_is_ours, _scripts(parent)))]
    if losses := find_losses(client, names, hooked, is_ignored=_is_ours):
        on_losses(losses)
    for parent in hooked:
        scripts = _other_scripts(parent) or {"delete": True}
        _save(client, names, parent["id"], scripts, {"delete": True})
    return [parent["id"] for parent in hooked]


def _parents(client: Client, names: VenueNames) -> list[Json]:
    """Fetch the stages' invitations, from which OpenReview builds each submission's own."""
    # To any other account the stages are hidden, and so would seem not to be set up.
    client.require_chair_rights(names)
    ids = map(names.invitation, (*names.reviews, *names.other_replies))
    found = (client.find("invitations", id) for id in ids)
    return [parent for parent in found if parent and "invitation" in parent.get("edit", {})]


def _scripts(parent: Json) -> list[Json]:
    return list(parent["edit"]["invitation"].get("postprocesses") or [])


def _other_scripts(parent: Json) -> list[Json]:
    return [entry for entry in _scripts(parent) if not _is_ours(entry)]


def _is_ours(entry: Json) -> bool:
    return _MARKER in entry.get("script", "")


def _save(client: Client, names: VenueNames, id: str, scripts: object, secret: Json) -> None:
    change = Invitation(
        id=id,
        signatures=[names.id],
        content={_SECRET_FIELD: secret},
        edit={"invitation": {"postprocesses": scripts}},
    )
    client.edit_invitation(names, change)
