"""A live venue of plain records, with a chair in every role.

Pat and Cora are program chairs, and Cora wrote p1. Sam is the senior area chair, and Arun the area
chair, of p1 to p3. Bea is the area chair of the rest. The reviews have no text, so it is quick.
"""

import html
import re
from contextlib import contextmanager

from chairside.core.db.accounts import save_roster
from chairside.core.db.venues import save_records, save_venue
from chairside.core.identifiers import Pseudonyms
from chairside.core.permissions import Chair, ChairRole
from chairside.core.records import VenueFacts
from chairside.plugin.service.chair_view import ChairView

from .browser import chromium
from .factories import TEN_POINTS, review, submission
from .openreview import VENUE
from .service import PAGES, Service, cli

ROLES = {
    "pat": ChairRole.PROGRAM_CHAIR,
    "cora": ChairRole.PROGRAM_CHAIR,
    "sam": ChairRole.SENIOR_AREA_CHAIR,
    "arun": ChairRole.AREA_CHAIR,
    "bea": ChairRole.AREA_CHAIR,
}
RATINGS = {1: (8, 8, 8), 2: (6, 6, 6), 3: (3, 3, 3), 4: (9, 9, 9), 5: (5, 6, 7), 6: (2, 3, 2)}


def chair(person):
    return Chair(
        email=f"{person}@example.org", name=f"{person.title()} Example", role=ROLES[person]
    )


class Committee(Service):
    def __init__(self, ratings=RATINGS):
        super().__init__()
        self.pseudonyms, self._browsers = Pseudonyms(self.settings.key()), {}
        with self.store.writing() as connection:
            save_venue(connection, VENUE, VenueFacts(name="Conf 2030", scale=TEN_POINTS))
            save_roster(connection, VENUE, list(map(chair, ROLES)))
        for number, own in ratings.items():
            self.add(self.paper(number), *self.reviews(number, own))

    def paper(self, number, **fields):
        seniors = self.people("sam") if number <= 3 else ()
        defaults = {
            "title": f"Study number {number}",
            "number": number,
            "authors": self.people("cora") if number == 1 else (),
            "area_chairs": self.people("arun" if number <= 3 else "bea") + seniors,
            "senior_area_chairs": seniors,
        }
        return submission(f"p{number}", **defaults | fields)

    def reviews(self, number, ratings, **fields):
        return [review(n, r, f"p{number}", text="", **fields) for n, r in enumerate(ratings, 1)]

    def people(self, *names):
        return tuple(self.pseudonyms(f"{name}@example.org") for name in names)

    def add(self, *records):
        with self.store.writing() as connection:
            save_records(connection, VENUE, records)

    def chair_view(self, person):
        return ChairView(VENUE, chair(person), self.pseudonyms)

    def get(self, person, path):
        return self._session(person)[0].get(f"{PAGES}/{path}")

    def post(self, person, path, **fields):
        browser, token = self._session(person)
        return browser.post(f"{PAGES}/{path}", data={"csrf_token": token, **fields})

    def _session(self, person):
        """None stands for a visitor who has not signed in."""
        if person not in self._browsers:
            browser = self.browser(person and f"{person}@example.org")
            self._browsers[person] = browser, field(browser.get("/sign-in").text, "csrf_token")
        return self._browsers[person]


def field(page, name, after=""):
    """The value of the first such field of a form, from the words `after` on."""
    return html.unescape(re.search(rf'name="{name}" value="([^"]*)"', page[page.index(after) :])[1])


def words(response):
    """A page as its reader sees it, on one line."""
    page = response if isinstance(response, str) else response.text
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())


def without_tokens(response):
    return response.status_code, re.sub(r'name="csrf_token" value="[^"]+"', "", response.text)


@contextmanager
def signed_in_page(committee, url, person):
    """In a real browser, which must have no complaint about the pages that it is shown."""
    link = cli("link", f"{person}@example.org").strip().replace(committee.settings.public_url, url)
    complaints = []
    with chromium() as browser:
        page = browser.new_page()
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(link)
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_url(f"**{PAGES}/")
        yield page
    assert [text for text in complaints if "409" not in text] == []
