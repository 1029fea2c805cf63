"""Sends the worksheet's forms for a bulk call, as a browser would."""

import html
import re
from urllib.parse import urlencode

from .committee import field, words
from .service import PAGES


def preview(service, person="pat", **args):
    return service.get(person, f"worksheet/preview?{urlencode(args)}").text


def confirm(service, page, person="pat"):
    """Return the words of the page that follows, unless the call was made."""
    action = html.unescape(re.search(r'worksheet/calls\?[^"]+', page)[0])
    fields = {name: field(page, name, "worksheet/calls") for name in ("label", "seen")}
    after = service.post(person, action, **fields).location.removeprefix(f"{PAGES}/")
    return words(service.get(person, after)) if "preview" in after else ""


def undo(service, person="pat", number=0):
    """Undo a bulk call. They are numbered from the latest."""
    ids = re.findall(r'name="bulk_id" value="(\w*)"', service.get(person, "worksheet").text)
    service.post(person, "worksheet/undo", bulk_id=ids[number])
