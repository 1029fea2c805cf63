import pytest

from chairside.core.access import Chair, ChairRole
from chairside.core.errors import InputError
from chairside.plugin.roster import read_roster


@pytest.fixture
def read(tmp_path):
    def read(text):
        path = tmp_path / "roster.csv"
        path.write_text(text, encoding="utf-8-sig")
        return read_roster(path)

    return read


def test_a_spreadsheets_habits_are_understood(read):
    text = 'Email;Role;Aliases;Conflicts\nada@example.org;Program Chair;~Ada1;"12.0; #7 abc"\n;;;\n'
    assert read(text) == [
        Chair(
            email="ada@example.org",
            role=ChairRole.PROGRAM_CHAIR,
            aliases=("~Ada1",),
            conflicts=("12", "7", "abc"),
        )
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: no column 'email'"),
        ("email,role,conflict\n", "line 1: unknown or repeated column 'conflict'"),
        ("email,role\nada@example.org,author\n", "line 2: unknown role"),
        ('email,role\n"a@example.org\nBcc: b@example.org",pc\n', "is not an address"),
        (
            "email,role\na@example.org,pc\nA@example.org,ac\n",
            "line 3: A@example.org is listed twice",
        ),
        ("email,role,conflicts\na@example.org,pc,1,2\n", "line 2: more cells than columns"),
        ("email,role,aliases\na@example.org,pc,Ada_Example1\n", "unknown kind of alias"),
        ('email,role\n"a@example.org,pc\n', "not valid CSV"),
    ],
)
def test_anything_doubtful_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
