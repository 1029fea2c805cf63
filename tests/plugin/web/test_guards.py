"""Every route says what a visitor needs, and is closed until it does."""

import re

from chairside.analytics.pages.templating import ASSETS, TEMPLATES
from chairside.plugin.service.urls import page_path
from chairside.plugin.web.guards import declares_access


def test_every_route_declares_what_it_needs(service):
    with service.app.app_context():
        assert [name for name in service.app.view_functions if not declares_access(name)] == []


def test_a_route_that_declares_nothing_is_refused(service):
    service.app.add_url_rule("/forgotten", view_func=lambda: "Secret")
    assert service.browser().get("/forgotten").status_code == 404


def test_no_page_of_a_venue_opens_without_signing_in(live):
    rules = [rule for rule in live.app.url_map.iter_rules() if "slug" in rule.arguments]
    urls, browser = live.app.url_map.bind("localhost"), live.browser()
    for rule in (rule for rule in rules if "GET" in rule.methods):
        path = urls.build(rule.endpoint, dict.fromkeys(rule.arguments, "x"))
        assert browser.get(path).location == "/sign-in", path
    assert len(rules) > 20


def test_every_name_that_a_template_links_to_is_a_route(service):
    templates = "".join(path.read_text() for path in TEMPLATES.rglob("*.html"))
    names = set(re.findall(r"""\burl\(['"]([^'"]+)['"][,)]""", templates))
    rules = {rule.rule for rule in service.app.url_map.iter_rules()}
    assets = {f"/assets/{path.name}" for path in ASSETS.iterdir()}
    assert len(names) > 20
    assert {page_path("<slug>", name) for name in names} <= rules | assets
