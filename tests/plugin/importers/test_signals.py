import pytest

from chairside.core.errors import InputError
from chairside.plugin.importers.extra_tables import read_signals

HOMES = {"r1": "p1", "r2": "p1"}


def read(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "signals.csv").write_text(text, encoding=encoding)
    return read_signals(path, HOMES)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("review_id,name,value\nr1,Détecteur,0.5\nr2,Détecteur,None\n", "utf-8"),
        ("Value;Name;Review ID\r\n0,50;Détecteur ; r1\r\n\r\nNone;Détecteur;r2\r\n", "cp1252"),
        ("review_id\tname\tvalue\nr1\tDétecteur\t.5\nr2\tDétecteur\tNone\nr2\tOther\t\n", "utf-16"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    signals = read(tmp_path, text, encoding).signals
    assert [(one.submission_id, one.review_id, one.name, one.value) for one in signals] == [
        ("p1", "r1", "Détecteur", "0.5"),
        ("p1", "r2", "Détecteur", "None"),
    ]


def test_a_row_for_an_unknown_review_is_named_and_skipped(tmp_path):
    table = read(tmp_path, "review_id,name,value\nr1,a,1\nr9,a,1\n")
    assert (len(table.signals), len(table.problems)) == (1, 1)
    assert "line 3" in str(table.problems[0])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("review_id,name\nr1,a\n", "no column 'value'"),
        ("review_id,name,value\nr9,a,1\n", "none of its reviews"),
        ("review_id,name,value\nr1,a,1\nr1,a,2\n", "an earlier row"),
        ("review_id,name,value\nr1,,1\n", "a name is missing"),
        ("review_id,name,value\n" + "".join(f"r1,n{n},1\n" for n in range(11)), "limit of 10"),
    ],
)
def test_a_table_that_cannot_be_meant_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)
