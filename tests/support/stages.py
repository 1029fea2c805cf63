"""The stand-in's stages: parent invitations, from which every paper's own is built.

The rebuilding is not imitated. It is OpenReview's own script, which openreview-py ships.
"""

import copy
import datetime
import re
from importlib.resources import files

import openreview
from openreview.api import Group, Invitation, Note

_SCRIPT = files("openreview") / "venue" / "process" / "invitation_edit_process.py"
_REFERENCE = r"\$\{\d+/content/(\w+)/value\}"


def rebuild(server, parent_id):
    """What OpenReview does a few seconds after a stage is saved."""
    namespace = {"openreview": openreview, "datetime": datetime, "print": lambda *words: None}
    exec(_SCRIPT.read_text(), namespace)
    parent = Invitation.from_json(copy.deepcopy(server.invitations[parent_id]))
    namespace["process"](_ScriptsClient(server), parent)


def _resolve(part, values):
    if isinstance(part, dict):
        return {key: _resolve(value, values) for key, value in part.items()}
    if isinstance(part, list):
        resolved = [_resolve(item, values) for item in part]
        return [one for item in resolved for one in (item if isinstance(item, list) else [item])]
    if not isinstance(part, str):
        return part
    if match := re.fullmatch(_REFERENCE, part):
        return values[match[1]]["value"]
    return re.sub(_REFERENCE, lambda match: str(values[match[1]]["value"]), part)


class _ScriptsClient:
    """The calls that the script makes, answered without HTTP."""

    def __init__(self, server):
        self._server = server

    def get_group(self, id):
        return Group.from_json(self._server.groups[id])

    def get_all_notes(self, content, **_):
        notes = [note for note in self._server.notes.values() if "ddate" not in note]
        replies = {n["id"]: [r for r in notes if r["forum"] == n["id"] != r["id"]] for n in notes}
        return [
            Note.from_json(note | {"details": {"replies": replies[note["id"]]}})
            for note in notes
            if note["content"].get("venueid", {}).get("value") in content["venueid"].split(",")
        ]

    def get_all_invitations(self, invitation, **_):
        return list(map(Invitation.from_json, self._server.children(invitation)))

    def post_invitation_edit(self, invitations, invitation, content=None, **_):
        stored = self._server.invitations
        if content is None:
            stored[invitation.id]["ddate"] = invitation.ddate
            return {}
        child = _resolve(stored[invitations]["edit"]["invitation"], content)
        child = {key: value for key, value in child.items() if "param" not in str(value)[:8]}
        stored[child["id"]] = child | {"invitations": [invitations], "tmdate": 1}
        return {"invitation": copy.deepcopy(child)}

    def post_note_edit(self, invitation, note, **_):
        self._server.edit(invitation, note.to_json())
