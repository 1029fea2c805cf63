"""The manual's links lead somewhere, and the commands that it shows exist."""

import re
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import click
import pytest
from markdown_it import MarkdownIt

from chairside.cli.main import main

ROOT = Path(__file__).resolve().parents[1]
README = ROOT / "README.md"
DOCS = sorted((ROOT / "docs").glob("*.md"))

# A command ends with its line or at a shell operator. A backslash or a line of [options] goes on.
COMMAND = re.compile(r"(?<![\w.-])(?<!import )chairside +((?:\\\n|\n +\[|[^\n&#]|(?<! )#)+)")
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z0-9-]*")

each_page = pytest.mark.parametrize(
    "page",
    [*sorted(ROOT.glob("*.md")), *DOCS, ROOT / "benchmarks" / "README.md"],
    ids=lambda page: str(page.relative_to(ROOT)),
)


@cache
def tokens(page):
    blocks = MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def anchors(page):
    """As GitHub makes them from the headings."""
    found = tokens(page)
    headings = (found[i + 1].content for i, one in enumerate(found) if one.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each relative one, as a file and an anchor."""
    for token in tokens(page):
        if token.type in ("link_open", "image"):
            url = urlsplit(token.attrs.get("href") or token.attrs["src"])
            if not url.scheme:
                yield (page.parent / url.path).resolve() if url.path else page, url.fragment


def commands(page):
    code = (t.content for t in tokens(page) if t.type in ("code_inline", "code_block", "fence"))
    return [line for text in code for line in COMMAND.findall(text)]


def unknown_words(line):
    command, context = main, click.Context(main)
    for word in line.split():
        if not isinstance(command, click.Group) or word.startswith("-"):
            break
        if (command := command.get_command(context, word)) is None:
            return [word]
    known = {name for p in command.get_params(context) for name in (*p.opts, *p.secondary_opts)}
    return [option for option in OPTION.findall(line) if option not in known]


@each_page
def test_links_resolve(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


@each_page
def test_commands_and_their_options_exist(page):
    assert {line: words for line in commands(page) if (words := unknown_words(line))} == {}


def test_the_readme_leads_to_every_page():
    assert set(DOCS) - {file for file, _ in links(README)} == set()


def test_the_manual_stays_short():
    assert len(DOCS) <= 15
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in DOCS) <= 20_000


def test_a_wrong_command_or_option_would_be_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "Run `chairside venue join X`, or:\n\n"
        "    .venv/bin/chairside demo --seed 1 && chairside report X --out Y  # not --this\n"
        "    chairside analyze X [--public]\n"
        "                        [--secret]\n"
    )
    assert [unknown_words(line) for line in commands(page)] == [["join"], [], [], ["--secret"]]
