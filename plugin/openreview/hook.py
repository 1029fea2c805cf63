"""Installs the script by which OpenReview tells the receiver that something has changed."""

from openreview.api import Invitation

from .client import Client
from .names import VenueNames
from .notes_shape import Json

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


def install_hook(client: Client, names: VenueNames, url: str, secret: str) -> list[str]:
    """Returns the invitations that have it now. A stage that is not set up yet has none."""
    parents = _parents(client, names)
    for parent in parents:
        script = _SCRIPT.format(
            marker=_MARKER, parent=parent["id"], field=_SECRET_FIELD, venue=names.id, url=url
        )
        scripts = [entry for entry in _scripts(parent) if not _is_ours(entry)]
        scripts.append({"script": script})
        field = {"value": secret, "readers": [names.id]}
        # Saving rewrites the invitation of every submission, so it is done only when needed.
        if scripts != _scripts(parent) or (parent.get("content") or {}).get(_SECRET_FIELD) != field:
            _save(client, names, parent["id"], scripts, field)
    return [parent["id"] for parent in parents]


def remove_hook(client: Client, names: VenueNames) -> list[str]:
    """Returns the invitations that had it."""
    hooked = [parent for parent in _parents(client, names) if any(map(_is_ours, _scripts(parent)))]
    for parent in hooked:
        others = [entry for entry in _scripts(parent) if not _is_ours(entry)]
        _save(client, names, parent["id"], others or {"delete": True}, {"delete": True})
    return [parent["id"] for parent in hooked]


def _parents(client: Client, names: VenueNames) -> list[Json]:
    """The invitations from which OpenReview builds each submission's own."""
    ids = map(names.invitation, (*names.reviews, *names.other_replies))
    found = (client.find("invitations", id) for id in ids)
    return [parent for parent in found if parent and "invitation" in parent.get("edit", {})]


def _scripts(parent: Json) -> list[Json]:
    return list(parent["edit"]["invitation"].get("postprocesses") or [])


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
