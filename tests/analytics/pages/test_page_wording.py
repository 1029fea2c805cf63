"""Pages are read by chairs who have no terminal."""

import re

from chairside.analytics.pages.templating import TEMPLATES

COMMAND_LINE = re.compile(r"""[ "'>]--[a-z]{3,}|<code>chairside |show_names = |\[deadlines\]""")


def test_no_page_names_a_command_or_an_option():
    files = [*TEMPLATES.rglob("*.html"), *(TEMPLATES.parent / "analytics").rglob("*.py")]
    assert len(files) > 50
    assert [file.name for file in files if COMMAND_LINE.search(file.read_text("utf-8"))] == []
