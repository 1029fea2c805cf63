import io
import tokenize
from pathlib import Path

import pytest

from chairside.core import codec
from chairside.core.codec import code_revision, without_comments

SOURCE = """\
def weight(count):
    return 2 * count if count != "# 1" else 0
"""
COMMENTED = """\
\"\"\"Weighs things.\"\"\"

# It's a "comment".
def weight(count):  # Another.
    \"\"\"Return the "weight".

    It doubles.
    \"\"\"

    return 2 * count if count != "# 1" else 0
"""


@pytest.fixture
def revision(tmp_path, monkeypatch):
    monkeypatch.setattr(codec, "_ROOT", tmp_path)
    (tmp_path / "model").mkdir()

    def of(source=SOURCE, rules="limit = 3\n"):
        (tmp_path / "model/check.py").write_text(source)
        (tmp_path / "model/rules.toml").write_text(rules)
        return code_revision.__wrapped__()

    return of


def test_the_revision_follows_code_and_rules_but_not_comments(revision):
    assert revision() == revision(COMMENTED, "# Why.\nlimit = 3\n")
    edits = [SOURCE.replace("2", "3"), SOURCE.replace("# 1", "# 2")]
    assert len({revision(), revision(rules="limit = 4\n"), *map(revision, edits)}) == 4


def test_no_code_of_ours_is_mistaken_for_a_comment():
    starts = (tokenize.NEWLINE, tokenize.INDENT, tokenize.DEDENT)
    root = Path(codec.__file__).parents[1]
    for path in (path for layer in codec._DERIVING_LAYERS for path in (root / layer).rglob("*.py")):
        source, code, previous = path.read_text(), [], tokenize.NEWLINE
        for token in tokenize.generate_tokens(io.StringIO(source).readline):
            if token.type not in (tokenize.COMMENT, tokenize.NL):
                if not (token.type == tokenize.STRING and previous in starts):
                    code += token.string.split()
                previous = token.type
        assert "".join(without_comments(source).split()) == "".join(code), path
