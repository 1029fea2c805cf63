"""Errors that a chair can act on."""

from dataclasses import dataclass
from datetime import datetime
from os import PathLike


class ChairsideError(Exception):
    """A fault outside the program. The command line prints it and exits with 2."""


class InputError(ChairsideError):
    """Bad input. The message names the file, the place in it, the cause and the cure."""

    def __init__(self, source: str | PathLike[str], cause: str, cure: str, place: str = "") -> None:
        super().__init__(source, cause, cure, place)
        self.source, self.cause, self.cure, self.place = str(source), cause, cure, place

    def __str__(self) -> str:
        where = f"{self.source}, {self.place}" if self.place else self.source
        return f"{where}: {self.cause.rstrip('.')}. {self.cure}"


class OutageError(ChairsideError):
    """An outside system is away or busy, and has refused nothing for good."""


class TryLaterError(ChairsideError):
    """An outside system asks for patience. This is no failure: the work is put off."""

    def __init__(self, message: str, until: datetime) -> None:
        super().__init__(message)
        self.until = until


class LockoutError(TryLaterError):
    """An outside system refuses requests for now, which an operator should hear of."""


@dataclass(frozen=True, slots=True)
class Problem:
    """One item that could not be read whole. It is reported and counted, and the run goes on."""

    source: str
    place: str
    cause: str

    def __str__(self) -> str:
        return f"{self.source}, {self.place}: {self.cause}"
