"""One JSON object a line on standard error. No line holds an address, a ticket, a token or a share."""

import logging
import sys
import traceback
from pathlib import Path

import structlog
from structlog.typing import EventDict, WrappedLogger

from hushmove import HushmoveError

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()

# For websockets, which would report every stranger's bad handshake, and at DEBUG every header and frame.
SILENT = logging.Logger("silent", logging.CRITICAL + 1)


def configure_logs(role: str) -> None:
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso", utc=True),
            _describe_error,
            structlog.processors.JSONRenderer(),
        ],
        context_class=lambda *args, **fields: dict(*args, **fields, daemon=role),  # type: ignore[arg-type]
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )
    logging.basicConfig(level=logging.WARNING, handlers=[_LibraryHandler()], force=True)


def _describe_error(_logger: WrappedLogger, _level: str, event: EventDict) -> EventDict:
    """Our own errors and the system's are safe to quote. Any other gives only its type and where it arose."""
    error = event.get("error")
    if isinstance(error, HushmoveError | OSError):
        event["error"] = str(error) or type(error).__name__
    elif isinstance(error, BaseException):
        event["error"] = type(error).__name__
        frames = traceback.extract_tb(error.__traceback__)[-3:]
        event["where"] = [f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames]
    return event


class _LibraryHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # The arguments and the later lines are where libraries put peers' addresses and data.
        summary = str(record.msg).partition("\n")[0]
        log.warning(summary, library=record.name, error=record.exc_info[1] if record.exc_info else None)
