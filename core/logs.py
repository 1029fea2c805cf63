"""Structured logs. They hold ids and counts, never text, names, addresses or secrets."""

import logging
import sys
import traceback
from pathlib import Path
from typing import TextIO

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from .errors import ChairsideError
from .settings import Settings


def start_logging(settings: Settings, process: str, file: TextIO | None = None) -> None:
    """Log one line for each event of Chairside or a library, to `file` or standard error."""

    def name_process(_logger: WrappedLogger, _method: str, event: EventDict) -> EventDict:
        return {"process": process, **event}

    shared: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        name_process,
        _describe_exception,
    ]
    formatting = structlog.stdlib.ProcessorFormatter
    structlog.configure(
        processors=[*shared, formatting.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
    renderer: Processor = structlog.processors.JSONRenderer()
    if settings.log_format == "text":
        renderer = structlog.dev.ConsoleRenderer(colors=sys.stderr.isatty())
    handler = logging.StreamHandler(file)
    handler.setFormatter(formatting(processor=renderer, foreign_pre_chain=shared))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("chairside").setLevel(logging.INFO)
    logging.captureWarnings(True)


def reason_for(error: BaseException) -> str:
    """Describe an error for a log. Only our own messages are kept, as others may quote a review."""
    if isinstance(error, ChairsideError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    place = f" in {Path(frames[-1].filename).name}, line {frames[-1].lineno}" if frames else ""
    cause = f" ({error.strerror})" if isinstance(error, OSError) and error.strerror else ""
    return f"{type(error).__name__}{cause}{place}."


def _describe_exception(_logger: WrappedLogger, _method: str, event: EventDict) -> EventDict:
    details = event.pop("exc_info", None)
    error = details[1] if isinstance(details, tuple) else details and sys.exc_info()[1]
    if isinstance(error, BaseException):
        event["error"] = reason_for(error)
        if not isinstance(error, ChairsideError):
            frames = traceback.extract_tb(error.__traceback__)
            event["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
    return event
