"""Keeps released module paths importable, by the table in `moves.toml`."""

import sys
import tomllib
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

_PREFIX = f"{__package__}."


@cache
def _moves() -> dict[str, list[str]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


class MovedModules:
    """A finder for `sys.meta_path`."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        homes = _moves().get(name.removeprefix(_PREFIX)) if name.startswith(_PREFIX) else None
        if homes is None:
            return None
        # The old path may still exist, as a package or as a module that has lost some names.
        folder = Path(__file__).parent.joinpath(*name.split(".")[1:-1])
        spec = PathFinder.find_spec(name, [str(folder)])
        # A checkout that has been updated may keep an old folder for its compiled files.
        spec = spec if spec and spec.origin else None
        loader: Any = _Loader([_PREFIX + home for home in homes], spec and spec.loader)
        spec = spec or ModuleSpec(name, None)
        spec.loader = loader
        return spec


class _Loader:
    def __init__(self, homes: list[str], own_loader: Any) -> None:
        self._homes, self._own_loader = homes, own_loader

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if self._own_loader:
            self._own_loader.exec_module(module)
        elif len(self._homes) == 1:
            # Both paths then give the very same module.
            sys.modules[module.__name__] = import_module(self._homes[0])
            return
        vars(module)["__getattr__"] = lambda name: self._find(module, name)

    def _find(self, module: ModuleType, name: str) -> object:
        """Python asks here before it imports a submodule, which must not load the homes."""
        folders = vars(module).get("__path__", [])
        if not name.startswith("__") and not PathFinder.find_spec(name, folders):
            for home in map(import_module, self._homes):
                if hasattr(home, name):
                    return getattr(home, name)
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
