import subprocess
import sys
from pathlib import Path

import pytest

from chairside.cli.main import COMMANDS, main

ROOT = Path(__file__).resolve().parents[1]


def test_shipped_weights_are_small_and_hold_no_pickle():
    files = [path for path in (ROOT / "model" / "weights").rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".json", ".safetensors", ".txt"}
    assert sum(path.stat().st_size for path in files) < 30_000_000


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from chairside.cli.main import main;"
        "main(['--help'], standalone_mode=False);"
        "print({'torch', 'pandas', 'numpy', 'sqlalchemy', 'pydantic'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.endswith("set()\n")


@pytest.mark.parametrize("name", COMMANDS)
def test_every_listed_command_loads(name):
    assert main.get_command(None, name).help
