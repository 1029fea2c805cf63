"""Everything that the service shows one chair, in a form that can be compared between runs."""

import html
import io
import re
import zipfile

from .openreview import VENUE
from .service import PAGES, cli

# A form's token, random ids and the clock move on, and a network's last digits depend on its batch.
_VARYING = re.compile(
    r'name="(?:csrf_token|ask|seen)" value="[^"]+"|answer-\w{16}|(?<=\.\d{4})\d+'
    r"|\b\d\d:\d\d(?::\d\d)?\b|\d{4}-\d\d-\d\dT[\d:.+Z]+"
)


def all_that_is_shown(service, person, submission_ids):
    """Open every route of the venue, follow every link from there, and preview the digest."""
    browser, shown = service.browser(f"{person}@example.org"), {}
    routes = [rule.rule for rule in service.app.url_map.iter_rules() if "GET" in rule.methods]
    waiting = {route.replace("/venues/<slug>", PAGES) for route in routes if "<slug>" in route}
    waiting |= {f"{PAGES}/submission?id={id}" for id in submission_ids}
    while waiting:
        response = browser.get(address := waiting.pop())
        shown[address] = response.status_code, _content(response)
        if response.mimetype == "text/html":
            links = map(html.unescape, re.findall(rf'href="({PAGES}[^"#]*)', response.text))
            # The analysis links to each of its files, which its archive holds too.
            waiting |= {link for link in links if "/analysis/" not in link} - shown.keys()
    shown["mail"] = _VARYING.sub("", cli("digest", "preview", VENUE, f"{person}@example.org"))
    return shown


def _content(response):
    if not zipfile.is_zipfile(io.BytesIO(response.data)):
        return _VARYING.sub("", response.data.decode(errors="replace"))
    archive = zipfile.ZipFile(io.BytesIO(response.data))
    # A workbook's properties hold the time at which it was saved.
    names = (name for name in archive.namelist() if not name.endswith((".xlsx", "core.xml")))
    return {name: _VARYING.sub("", archive.read(name).decode(errors="replace")) for name in names}


def differences(one, other):
    """The lines in which two results of `all_that_is_shown` differ, each with its address."""
    lines = [
        {(address, number, line) for address in shown for number, line in _lines(shown[address])}
        for shown in (one, other)
    ]
    return sorted(lines[0] ^ lines[1])[:10]


def _lines(content):
    return enumerate(re.split(r"\n|\\n", str(content)))
