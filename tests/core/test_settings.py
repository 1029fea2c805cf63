import pytest

from chairside.core.config import load_config
from chairside.core.errors import InputError
from chairside.core.identifiers import Pseudonyms
from chairside.core.settings import load_settings


def test_variables_outrank_the_settings_file(home, monkeypatch):
    (home / "chairside.toml").write_text('model = "best"\ndevice = "cpu"')
    monkeypatch.setenv("CHAIRSIDE_MODEL", "mine")
    assert (load_settings().model, load_settings().device) == ("mine", "cpu")


def test_a_bad_setting_is_named(monkeypatch):
    monkeypatch.setenv("CHAIRSIDE_DEVICE", "abacus")
    with pytest.raises(InputError, match="device"):
        load_settings()


def test_the_key_is_made_once_and_kept_private(home):
    assert load_settings().key() == load_settings().key()
    assert (home / "secret.key").stat().st_mode & 0o077 == 0


def test_pseudonyms_depend_on_the_key_and_not_on_spelling():
    ours, theirs = Pseudonyms(b"one"), Pseudonyms(b"two")
    assert ours("A@example.org ") == ours("a@example.org") != theirs("a@example.org")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("acept_rate = 0.2", "acept_rate: unknown setting"),
        ("accept_rate = 25", "accept_rate: Input should be less than 1"),
        ("name = ", "not valid TOML"),
    ],
)
def test_a_bad_config_names_the_place(tmp_path, content, message):
    (tmp_path / "venue.toml").write_text(content)
    with pytest.raises(InputError, match=message):
        load_config(tmp_path / "venue.toml")


def test_the_flag_outranks_the_config_file(tmp_path):
    (tmp_path / "venue.toml").write_text("accept_rate = 0.2")
    assert load_config(tmp_path / "venue.toml", 0.4).accept_rate == 0.4


def test_settings_copied_from_a_web_page(tmp_path):
    (tmp_path / "venue.toml").write_text('form.rating\xa0=\xa0"Overall\xa0score"', encoding="utf-8")
    assert load_config(tmp_path / "venue.toml").form.rating == "Overall score"
