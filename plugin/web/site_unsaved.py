"""Hands a refused form back with all that was typed in it, so that it can be sent again.

`assets/unsaved.js` looks after the text in a page's other forms.
"""

from dataclasses import dataclass
from urllib.parse import urlsplit

from flask import request, url_for
from werkzeug.exceptions import RequestEntityTooLarge

from .site import plain_page, site

TYPED_FIELDS = {
    "text": "Yours",
    "subject": "Subject",
    "message": "Message",
    "overall": "Places overall",
    "places": "Places in {track}",
    "spelt": "The platform's spelling of {label}",
}
"""The fields in which chairs type, with their labels. Braces name a hidden field beside it."""

# The script adds this field where another form of the page holds text that isn't saved.
_OTHER_TEXT = "has_other_text"


@dataclass(frozen=True, slots=True)
class _TypedField:
    name: str
    value: str
    label: str
    """Empty for a hidden field."""


def has_typed_text() -> bool:
    """Whether the request is a form from a venue's page, whose refusal could lose typed text."""
    if request.method != "POST" or not request.path.startswith("/venues/") or _is_foreign():
        return False
    try:
        return any(any(request.form.getlist(name)) for name in (*TYPED_FIELDS, _OTHER_TEXT))
    except RequestEntityTooLarge:
        return False


def unsaved_page(
    message: str, *, title: str = "", their_text: str | None = None, seen: str | None = None
) -> str:
    """Render the refused form again, under the reason.

    Where another chair came first, `their_text` is what they saved and `seen` is its version, so
    that sending the form again replaces it.
    """
    form = request.form.copy()
    form.poplist("csrf_token")
    form["back"] = _origin_page()
    if seen is not None:
        form["seen"] = seen
    fields = [
        _TypedField(name, value.replace("\r\n", "\n"), _label(name, position))
        for name, values in form.lists()
        for position, value in enumerate(values)
    ]
    return plain_page(
        "unsaved.html",
        message=message,
        title=title,
        their_text=their_text,
        call=form.get("label") if "text" in form else None,
        fields=fields,
        back=form["back"],
    )


def _label(name: str, position: int) -> str:
    beside = {key: request.form.getlist(key)[position : position + 1] for key in ("track", "label")}
    return TYPED_FIELDS.get(name, "").format_map({k: "".join(v) for k, v in beside.items()})


def _origin_page() -> str:
    """Return the address of the page on which the form was first filled in."""
    address = urlsplit(request.form.get("back") or request.referrer or "")
    if not address.path.startswith("/venues/"):
        return url_for("pages.home")
    return f"{address.path}?{address.query}".removesuffix("?")


def _is_foreign() -> bool:
    """A form that another site has forged must not come back with a valid token."""
    own_hosts = (request.host, urlsplit(site().addresses.base).netloc)
    return request.origin is not None and request.origin.partition("://")[2] not in own_hosts
