import pytest

from chairside.core.errors import InputError
from chairside.workers.output_folder import staged_output
from chairside.workers.static_site import page_names


def publish(folder, files, name="report"):
    with staged_output(folder, name) as stage:
        for file, text in files.items():
            (stage / file).parent.mkdir(exist_ok=True)
            (stage / file).write_text(text)


def visible(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_a_failed_run_leaves_the_earlier_results(tmp_path):
    publish(tmp_path, {"index.html": "old"})
    with pytest.raises(KeyboardInterrupt), staged_output(tmp_path, "report") as stage:
        (stage / "index.html").write_text("half")
        raise KeyboardInterrupt
    assert visible(tmp_path) == {"index.html": "old"}


def test_only_our_own_stale_files_are_removed(tmp_path):
    publish(tmp_path, {"submissions/1.html": "one", "submissions/2.html": "two"})
    publish(tmp_path, {"analysis.html": "other command"}, name="analysis")
    (tmp_path / "submissions" / "paper.pdf").write_text("the chair's")
    publish(tmp_path, {"submissions/1.html": "new"})
    assert visible(tmp_path) == {
        "analysis.html": "other command",
        "submissions/1.html": "new",
        "submissions/paper.pdf": "the chair's",
    }


def test_a_file_in_place_of_the_folder_is_explained(tmp_path):
    (tmp_path / "out").write_text("kept")
    with pytest.raises(InputError, match="Choose a folder"):
        publish(tmp_path / "out", {})


def test_an_id_cannot_choose_its_path():
    ids = ["B1e-kxSKDH", "../../x", "a/b", "a_b", "A1", "a1", "CON", "..", "", "x" * 400, "论文"]
    names = page_names(ids)
    assert names["B1e-kxSKDH"] == "B1e-kxSKDH.html"
    assert len({name.casefold() for name in names.values()}) == len(ids)
    for name in names.values():
        assert name.isascii() and "/" not in name and name.count(".") == 1 and len(name) < 100
    assert names["CON"] != "CON.html"
