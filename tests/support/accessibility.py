"""Checks a page in the browser with axe-core."""

from axe_playwright_python.sync_playwright import Axe


def assert_accessible(page):
    """The page as it now stands breaks no rule of WCAG A or AA, and none of axe's best practices.

    The time grows with the number of elements, so give it a page with few rows.
    """
    results = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
    faults = [
        f"{rule['id']}: {rule['help']}. At {node['target']}: {node['html'][:200]}"
        for rule in results.response["violations"]
        for node in rule["nodes"][:3]
    ]
    assert not faults, "\n".join(faults)
