"""What becomes of a job, in the form that pgaq.finish_jobs takes."""

from __future__ import annotations

import re
import traceback
from collections.abc import Iterable
from typing import Any, Literal

import msgspec
import psycopg

from .._errors import GiveUp, PayloadError, Retry, Snooze, Stopped
from .._message import Message
from .._payloads import to_json
from .link import Link

# The server keeps no more of an error than this.
_LONGEST_ERROR = 8000

_NO_TEXT = re.compile("[\0\ud800-\udfff]")
_NO_ASCII = re.compile("[^\x01-\x7f]")

_MISCONDUCT = {
    "25P02": "the handler returned after one of its statements had failed",
    "25P01": "the handler ended the worker's transaction",
    "3B001": "the handler ended the worker's transaction",
}


class Outcome(msgspec.Struct, frozen=True):
    action: Literal["done", "retry", "snooze", "give_up"] = "done"
    error: str | None = None
    delay: float | None = None
    result: msgspec.Raw | None = None


DONE = Outcome()

UNTRIED = Outcome("snooze")

Verdict = tuple[Message, Outcome]


def failure(error: str) -> Outcome:
    return Outcome("retry", error)


def of_result(value: object) -> Outcome:
    if value is None:
        return DONE
    try:
        return Outcome(result=msgspec.Raw(to_json(value)))
    except PayloadError as error:
        return failure(f"the handler's result {error}")


def of_exception(error: BaseException) -> Outcome:
    match error:
        case Snooze():
            return Outcome("snooze", delay=error.delay)
        case GiveUp():
            return Outcome("give_up", str(error))
        case Retry():
            return Outcome("retry", str(error), error.delay)
        case Stopped():
            return failure(str(error))
    # Lists show an error's first line, and a long one loses its end. So the gist comes first.
    gist = "".join(traceback.format_exception_only(error)).strip()
    return failure(f"{gist}\n\n{''.join(traceback.format_exception(error)).strip()}")


def of_misfit(error: Exception) -> Outcome:
    """The failure of a job whose handler could not be called."""
    return failure(str(error)) if isinstance(error, PayloadError) else of_exception(error)


def of_refusal(error: psycopg.Error) -> Outcome:
    """The failure of a handler that returned, but whose transaction could not go on."""
    return failure(_MISCONDUCT.get(error.sqlstate or "") or str(error))


def storable(link: Link, error: str) -> str:
    """Writes what the database may lack as <U+2717>. The server puts back what it has."""
    unfit = _NO_TEXT if link.has_all_characters else _NO_ASCII
    return unfit.sub(lambda found: f"<U+{ord(found[0]):04X}>", error[:_LONGEST_ERROR])


def as_json(link: Link, verdicts: Iterable[Verdict]) -> str:
    rows: list[dict[str, Any]] = []
    for message, outcome in verdicts:
        rows.append({"receipt": message._receipt})
        if outcome is not DONE:
            rows[-1] |= {k: v for k, v in msgspec.structs.asdict(outcome).items() if v is not None}
            if outcome.error:
                rows[-1]["error"] = storable(link, outcome.error)
    return msgspec.json.encode(rows).decode()


def finish_jobs(link: Link, queue: str, verdicts: Iterable[Verdict]) -> str:
    """The statement that stores the outcomes. Its one value lists the receipts that were valid."""
    outcomes = link.literal(as_json(link, verdicts))
    return f"select array(select pgaq.finish_jobs({link.literal(queue)}, {outcomes}))"
