"""Markdown and TeX as reviewers type them, and as nobody should."""

import re
from html import unescape
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chairside.analytics.pages.markdown import excerpt, inline, plain, prose
from chairside.analytics.pages.markdown_spans import Overlay


def body(text, *overlays):
    return str(prose(text, overlays)).removeprefix('<div class="prose">').removesuffix("</div>")


def shown(html):
    return unescape(re.sub("<[^>]+>", "", str(html)))


def over(text, words, anchor=""):
    start = text.index(words)
    return Overlay(start, start + len(words), "mark", "up", anchor)


@pytest.mark.parametrize(
    ("typed", "html"),
    [
        ("**é** *b* ~~c~~", "<p><strong>é</strong> <em>b</em> <del>c</del></p>"),
        ("one\r\ntwo", "<p>one<br>two</p>"),
        ("- a\n  - b", "<ul><li>a<ul><li>b</li></ul></li></ul>"),
        ("2. a\n5. b", '<ol><li value="2">a</li><li value="5">b</li></ol>'),
        ("1. a\n1. b", '<ol><li value="1">a</li><li value="2">b</li></ol>'),
        ("> said", "<blockquote><p>said</p></blockquote>"),
        ("## Minor", '<p class="heading">Minor</p>'),
        ("** Minor **", "<p><strong> Minor </strong></p>"),
        ("`$a$ <b>`", "<p><code>$a$ &lt;b&gt;</code></p>"),
        ("```\n$a$ <b>\n```", "<pre>$a$ &lt;b&gt;\n</pre>"),
        (r"$\textbf{Big}$ \emph{idea}", "<p><strong>Big</strong> <em>idea</em></p>"),
        (r"a &amp; b \* \[1\]", "<p>a &amp; b * [1]</p>"),
    ],
)
def test_markdown_is_rendered(typed, html):
    assert body(typed) == html


def test_a_table_keeps_a_formula_with_bars_in_one_cell():
    table = ElementTree.fromstring(body("| | b |\n|---|--:|\n| $|x|$ | 2 |"))
    assert ["".join(cell.itertext()) for cell in table.iter("td")] == ["", "|x|", "2"]
    assert table.findall(".//td")[2].get("class") == "right"


@pytest.mark.parametrize(
    "typed",
    [
        r"$x_i * y_i * z$",
        r"$ x_i $",
        r"\(x_i\)",
        r"\\(x_i\\)",
        r"\[ x_i \]",
        "$$\nx_i\n- y\n$$",
        r"$\\{x\_i\\}$",
        r"$\theta*x_i$",
        r"\begin{align}x_i&=1\\\\y&=2\label{queue}\end{align}",
        r"$\color{red}x_i$",
    ],
)
def test_a_formula_is_mathml_without_styles_or_ids(typed):
    html = body(f"See {typed}.")
    assert "<msub><mi>x</mi><mi>i</mi></msub>" in html
    assert not re.search(r"[$\\]|style=\"(?!true|false)| id=", html)


@pytest.mark.parametrize(
    "typed",
    [
        "It costs $5, or $10 with tax, so $5-$10.",
        "cost ($) and gain ($)",
        r"Broken $\frac{a_1 * b_1 * c$ and $\nosuch{x}$.",
        "A 3*3*64 kernel, x**2 + y**2, ~5% to ~7% in Fig.~3.",
        "[1]: Smith",
        "f[i](x)",
        '<div onclick="x"><script>alert(1)</script><!-- note -->',
        "[click](javascript:alert(1)) ![a](data:image/png;base64,AA) [b](//example.org) <a@b.org>",
    ],
)
def test_all_else_stays_as_typed(typed):
    paragraph = ElementTree.fromstring(body(typed))
    assert (paragraph.text, len(paragraph)) == (typed, 0)


def test_only_web_addresses_are_links_and_no_image_is_loaded():
    typed = "[a](https://example.org/a) (http://example.org/b_c_). ![d](https://example.org/d.png)"
    paragraph = ElementTree.fromstring(body(typed + r" \url{https://example.org/e}"))
    assert {child.tag for child in paragraph} == {"a"}
    paths = [link.get("href").rpartition("/")[2] for link in paragraph]
    assert paths == ["a", "b_c", "d.png", "e"]


@pytest.mark.parametrize(
    "typed",
    [
        ">" * 50_000 + " deep",
        "- " * 20_000 + "deep",
        "|a" * 500 + "|\n" + "|-" * 500 + "|\n" + "x\n" * 500,
        "$x" + "^{x" * 6_000 + "}" * 6_000 + "$",
        "$x" + "^{x" * 30 + "}" * 30 + "$",
        "$" + r"\sqrt" * 30_000 + " x$",
        r"$\def\a#1{\b{#1#1}}\def\b#1{#1#1}\a{x}$",
        "word " * 50_000,
    ],
    ids=["quotes", "lists", "table", "powers", "a few powers", "roots", "definitions", "length"],
)
def test_what_is_past_the_limits_is_shown_as_typed(typed):
    assert shown(prose(typed)) == typed


def test_a_mark_holds_bold_and_formulas_and_goes_on_in_the_next_block():
    typed = "Ünï **is ok. It** fails at $n$:\n- here. Not here."
    assert body(typed, over(typed, "It** fails at $n$:\n- here.", "at")) == (
        '<p>Ünï <strong>is ok. </strong><mark class="up" id="at"><strong>It</strong> fails at '
        '<math><mi>n</mi></math>:</mark></p><ul><li><mark class="up resumed">here.</mark> '
        "Not here.</li></ul>"
    )


def test_a_quotation_is_styled_as_in_its_text_and_never_cuts_a_formula():
    typed = "1. **Weak. No proof** of $a. b$ here.\n\n| x | y |\n|-|-|\n| 1 | 2 |"
    quoted = excerpt(typed, typed.index("No"), typed.index(" b$"))
    assert quoted.startswith("<strong>No proof</strong> of <math>")
    assert shown(quoted) == "No proof of a.b"
    assert excerpt("Novelty**: x**2 is weak", 0, 15) == "Novelty: x**2"
    assert excerpt(typed, typed.index("here"), len(typed)) == "here. x · y · 1 · 2"


def test_a_title_has_formulas_but_no_blocks_or_links():
    assert inline("1. $k$-NN") == "1. <math><mi>k</mi></math>-NN"
    assert plain(r"$\alpha$-ReLU is **all**") == "α-ReLU is all"
    assert inline("Novelty:** it is weak") == "Novelty: it is weak"
    for typed in ("# A* and __init__ &amp; <b>", "[a](https://example.org) ~"):
        assert ("<" not in inline(typed), shown(inline(typed))) == (True, typed)


BITS = ["**", "*", "_", "$", "$$", "\\", "\\(", "\\)", "`", "```", "\n", "\n\n", "> ", "- ", "1. "]
BITS += ["|", "|-|", "[", "](", ")", "![", "https://a.b/", "<b>", '"', "&lt;", "é", "𝑥", " ", "a"]
BITS += ["\t", "    ", "\\text{", "}", "{", "#", "<", ">", "^"]
ELEMENTS = re.compile(r"div|p|a|br|hr|em|strong|del|code|pre|blockquote|[uo]l|li|t[a-z]+|m[a-z]+")


@settings(max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(BITS), max_size=30).map("".join), st.data())
def test_any_text_gives_sound_html_whose_words_no_mark_changes(typed, data):
    start, end = sorted(data.draw(st.tuples(*[st.integers(0, len(typed))] * 2)))
    marked = prose(typed, [Overlay(start, end, "mark", "up")])
    assert shown(marked) == shown(prose(typed))
    for html in (marked, inline(typed), excerpt(typed, start, end)):
        tree = ElementTree.fromstring(f"<div>{re.sub('<(br|hr)>', '', str(html))}</div>")
        assert all(ELEMENTS.fullmatch(element.tag) for element in tree.iter())
        assert all(link.get("href").startswith("https://") for link in tree.iter("a"))


@pytest.mark.parametrize("above", ["- é", "1. é", "> é", "- a\n  é", "- a\n  - é", "é"])
@pytest.mark.parametrize("table", ["| a | b |\n|---|:-:|\n| 1 | 2 |", "a | b\r\n-|-\r\n1 | 2"])
def test_a_table_may_stand_directly_under_any_line(above, table):
    text = f"{above}\n{table}\n\n" * 2 + "The end"
    html = body(text, over(text, "end"))
    assert (html.count("<table>"), html.count("<td"), "|" in html) == (2, 4, False)
    assert html.endswith('The <mark class="up">end</mark></p>')


def test_a_table_in_code_stays_as_typed():
    code = "- a\n| a | b |\n|-|-|\n"
    assert body(f"```\n{code}```") == f"<pre>{code}</pre>"
