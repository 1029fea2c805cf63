"""Installs the script by which OpenReview tells the receiver that something has changed."""

from collections.abc import Callable, Sequence

from openreview.api import Invitation

from ...core.errors import ChairsideError
from .client import Client
from .hook_rebuild import Loss, find_losses
from .names import VenueNames
from .notes.note import Json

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

    def __init__(self, losses: Sequence[Loss]) -> None:
        lines = (
            "Nothing was changed, since OpenReview would undo these settings of single papers:",
            *(f"  {loss}" for loss in losses),
            "Polling works without the hook. To go on and lose them, add --discard-paper-settings.",
        )
        super().__init__("\n".join(lines))
        self.losses = losses


OnLosses = Callable[[Sequence[Loss]], None]
"""Called before anything is saved, if something would be lost. By returning, it consents."""


def refuse_losses(losses: Sequence[Loss]) -> None:
    raise LossError(losses)


def install_hook(
    client: Client, names: VenueNames, url: str, secret: str, on_losses: OnLosses = refuse_losses
) -> list[str]:
    """Returns the invitations that have it now. A stage that is not set up yet has none."""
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
    """Returns the invitations that had it."""
    hooked = [parent for parent in _parents(client, names) if any(map(_is_ours, _scripts(parent)))]
    if losses := find_losses(client, names, hooked, is_ignored=_is_ours):
        on_losses(losses)
    for parent in hooked:
        scripts = _other_scripts(parent) or {"delete": True}
        _save(client, names, parent["id"], scripts, {"delete": True})
    return [parent["id"] for parent in hooked]


def _parents(client: Client, names: VenueNames) -> list[Json]:
    """The invitations from which OpenReview builds each submission's own."""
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
