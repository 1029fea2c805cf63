import pytest
from support.factories import submission

from chairside.core.errors import InputError
from chairside.core.identifiers import Pseudonyms, names_of
from chairside.core.permissions import Chair, ChairRole, Viewer
from chairside.core.records import Audience, Person
from chairside.plugin.service.roster import read_roster


@pytest.fixture
def read(tmp_path):
    def read(text, *context):
        path = tmp_path / "roster.csv"
        path.write_text(text, encoding="utf-8-sig")
        return read_roster(path, *context)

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
        ("", "no header with a known column"),
        ("Chairs\n\nemail,name\n", "line 3: no column 'role'"),
        ("a@example.org,pc\nemail,role\nb@example.org,pc\n", "line 1: a chair is listed above"),
        ("email,role,\na@example.org,pc,7\n", "line 2: more cells than columns"),
        ("email,role\na@example.org,pc\nAsk Bo about 7\n", "line 3: 'Ask Bo about 7' is not an"),
        ("email,role\n,\n", "it lists no chair"),
        ("email,role,conflict\n", "line 1: unknown or repeated column 'conflict'"),
        ("email,role\nada@example..org,pc\n", "is not an address"),
        ("email,role\nada@example.org,author\n", "line 2: unknown role"),
        ('email,role\n"a@example.org\nBcc: b@example.org",pc\n', "is not an address"),
        (
            "email,role\na@example.org,pc\nA@example.org,ac\n",
            "line 3: A@example.org is listed twice",
        ),
        ("email,role,conflicts\na@example.org,pc,1,2\n", "line 2: more cells than columns"),
        ("email,role,aliases\na@example.org,pc,Ada_Example1\n", "unknown kind of alias"),
        ('email,role\n"a@example.org,pc\n', "line 2: a quotation mark is never closed"),
    ],
)
def test_anything_doubtful_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("address", ["ada@localhost", "Ada.O'Neil+pc@lab.local", "a@conf.test"])
def test_an_address_need_not_be_public(read, address):
    assert read(f"email,role\n{address},pc\n")[0].email == address


def test_a_chairs_own_columns_are_ignored(read):
    (chair,) = read("Notes,E-mail,Role,Affiliation,Notes\nAway,a@example.org,AC,Lab,Back\n")
    assert chair == Chair(email="a@example.org", role=ChairRole.AREA_CHAIR)


PAPERS = [submission(f"Forum{number:05}", number=number) for number in (1, 5, 6, 8, 9, 407, 1407)]
KNOWN = {name for paper in PAPERS for name in names_of(paper)}


def with_conflicts(cell):
    return f'email,role,conflicts\nada@example.org,pc,"{cell}"\n'


@pytest.mark.parametrize("known", [KNOWN, set()], ids=["stored", "still to come"])
@pytest.mark.parametrize(
    ("cell", "hidden"),
    [
        ("05", {5}),
        ("8-9", {8, 9}),
        ("5 to 8", {5, 6, 8}),
        ("#8 – #9", {8, 9}),
        ("Submission6", {6}),
        ("paper 6 and Paper 9", {6, 9}),
        ("Conf.org/2030/Submission6", {6}),
        ("1, 407", {1, 407}),
        ("5,6;8.0", {5, 6, 8}),
        ("https://openreview.net/forum?id=Forum00009&noteId=x", {9}),
        ("none", set()),
    ],
)
def test_a_conflict_holds_however_it_is_typed(read, cell, hidden, known):
    (chair,) = read(with_conflicts(cell), known)
    viewer = Viewer.of(chair, Pseudonyms(b"key"))
    assert {paper.number for paper in PAPERS if not viewer.can_view_submission(paper)} == hidden


@pytest.mark.parametrize("cell", ["1,407", "9-8", "8-Sep", "08-Sep-30", "8/9", "5?", "see my mail"])
def test_a_conflict_that_is_not_understood_is_refused(read, cell):
    with pytest.raises(InputError, match="line 2: '"):
        read(with_conflicts(cell), KNOWN)


@pytest.mark.parametrize(
    "cell", ["l2", "I2", "Smith2020", "1228", "5 1228-1230", "?", "aB3dE5fG7h"]
)
def test_where_ids_are_numbers_a_conflict_must_be_one_of_them(read, cell):
    with pytest.raises(InputError, match=r"line 2: .* names no submission"):
        read(with_conflicts(cell), set(map(str, range(1, 31))))


@pytest.mark.parametrize(
    ("cell", "known"),
    [
        ("4 32", {"3", "5", "30"}),
        ("forum00005", KNOWN),
        ("P17", {"p1", "p2"}),
        ("aB3dE5fG7h 1228", set()),
    ],
)
def test_a_conflict_may_name_a_submission_that_the_export_lacks(read, cell, known):
    assert read(with_conflicts(cell), known)[0].conflicts == tuple(cell.split())


@pytest.mark.parametrize(("cell", "known"), [("l2", set()), ("Smith2020", KNOWN), ("2", {"p2"})])
def test_a_conflict_that_looks_like_none_of_the_venues_ids_is_refused(read, cell, known):
    with pytest.raises(InputError, match="names no submission"):
        read(with_conflicts(cell), known)


@pytest.mark.parametrize(
    ("encoding", "alias"),
    [
        ("cp1250", "~Łukasz_Wiśniewski1"),
        ("iso-8859-2", "~Łukasz_Wiśniewski1"),
        ("cp1254", "~Çağrı_Şahin1"),
        ("mac-roman", "~José_Müller1"),
    ],
)
def test_an_alias_is_read_only_from_a_file_whose_encoding_is_certain(tmp_path, encoding, alias):
    path, text = tmp_path / "roster.csv", f"email,role,aliases\nlu@example.org,pc,{alias}\n"
    path.write_text(text, encoding=encoding)
    with pytest.raises(InputError, match=r"line 2: .*CSV UTF-8"):
        read_roster(path)
    for certain in ("utf-8", "utf-16"):
        path.write_text(text, encoding=certain)
        assert read_roster(path)[0].aliases == (alias,)


@pytest.mark.parametrize("alias", ["~?ukasz_Lis1", "~£ukasz_Lis1", "~JosÃ©_Paz1", "~Ada_Example"])
def test_a_profile_id_that_nobody_can_have_is_refused(read, alias):
    with pytest.raises(InputError, match="unknown kind of alias"):
        read(f"email,role,aliases\nlu@example.org,pc,{alias}\n")


@pytest.fixture
def stored(read):
    text = "email,role,name,aliases,conflicts\npat@old.example,pc,Pat Lee,~Pat_Lee1,5\n"
    return {chair.id: chair for chair in read(text)}


def test_conflicts_and_aliases_follow_a_chair_to_a_new_address(read, stored):
    (pat,) = read("email,role,name\npat@new.example,pc,Pat Lee\n", KNOWN, stored)
    assert (pat.conflicts, pat.aliases) == (("5",), ("pat@old.example", "~Pat_Lee1"))
    (pat,) = read("email,role,aliases\npat@new.example,pc,~Pat_Lee1\n", KNOWN, stored)
    assert pat.conflicts == ("5",)


def test_a_newcomer_who_could_be_a_former_chair_needs_the_columns(read, stored):
    with pytest.raises(InputError, match="their aliases and conflicts would be lost"):
        read("email,role\npat@new.example,pc\n", KNOWN, stored)
    (bo,) = read("email,role,aliases,conflicts\nbo@example.org,pc,,\n", KNOWN, stored)
    assert bo.conflicts == ()


def test_before_the_submissions_are_known_every_reading_of_a_conflict_holds(read):
    assert read(with_conflicts("1,407"), set())[0].conflicts == ("1407", "1", "407")


def test_a_roster_that_is_silent_on_conflicts_removes_none(read):
    earlier = {chair.id: chair for chair in read(with_conflicts("5"))}
    assert read("email,role\nada@example.org,ac\n", KNOWN, earlier)[0].conflicts == ("5",)
    assert read(with_conflicts(""), KNOWN, earlier)[0].conflicts == ()


def test_a_senior_area_chair_sees_the_submissions_of_their_area_chairs(read):
    senior, *_ = read(
        "email,role,aliases,submissions,conflicts,area_chairs\n"
        "sam@example.org,Senior Area Chair,,,8,Ada@example.org ~Bo1\n"
        "ada@example.org,ac,~Ada1,7-8,,\n"
    )
    known = Pseudonyms(b"key")
    viewer, ada, bo = Viewer.of(senior, known), known("~Ada1"), known("~Bo1")
    seconding = {"area_chairs": (bo,), "chairs": (Person(id=bo, is_secondary=True),)}
    papers = [
        submission("platform", area_chairs=(ada,)),
        submission("unlisted", area_chairs=(bo,)),
        submission("roster", number=7),
        submission("conflict", number=8),
        submission("secondary", **seconding),
        submission("other", area_chairs=(known("~Cy1"),)),
    ]
    assert viewer.visible(papers) == {"platform", "unlisted", "roster"}
    assert viewer.rights_on(papers[0]).audience is Audience.SENIOR_AREA_CHAIRS
    anothers = submission(area_chairs=(ada, "x"), senior_area_chairs=("x",))
    assert viewer.rights_on(anothers).audience is Audience.AREA_CHAIRS


@pytest.mark.parametrize(
    ("line", "message"),
    [("ac,bo@example.org", "only a senior area chair"), ("sac,Bo Li", "'Bo' names no area chair")],
)
def test_unclear_area_chairs_are_refused(read, line, message):
    with pytest.raises(InputError, match=f"line 2: {message}"):
        read(f"email,role,area_chairs\nsam@example.org,{line}\n")
