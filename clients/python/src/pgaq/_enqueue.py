"""The statements that enqueue. Properties travel as a JSON record, and SQL gives them types."""

from collections.abc import Collection, Iterable

from . import _tracing
from ._drivers import Statement, Steps
from ._message import NewMessage, merged
from ._options import SQL_TYPES, Options, for_sql
from ._payloads import to_json

# These belong to the call, and so to a whole batch.
_OF_THE_CALL = {"source", "source_seq", "wait"}


def named_arguments(names: Iterable[str], record: str) -> str:
    return "".join(f", {name} => {record}.{name}" for name in sorted(names))


def columns(names: Iterable[str]) -> str:
    """The column definitions of a record with a payload and these properties."""
    properties = "".join(f", {name} {SQL_TYPES[name]}" for name in sorted(names))
    return f"(payload text, bytes bytea{properties})"


def enqueue_one(queue: str, message: NewMessage) -> Steps[int | None]:
    with _tracing.sending(queue, 1) as (trace_headers, ids):
        record = _record(message, trace_headers)
        names = record.keys() & SQL_TYPES.keys()
        call = "enqueue_bytes($1, m.bytes" if "bytes" in record else "enqueue($1, m.payload::jsonb"
        expression = f"""select pgaq.{call}{named_arguments(names, "m")})
            from jsonb_to_record($2::jsonb) m {columns(names)}"""
        ids.append((yield expression, queue, to_json(record)))
    return ids[0]


def enqueue_many(
    queue: str, messages: Collection[NewMessage], shared: Options
) -> Steps[list[int | None]]:
    with _tracing.sending(queue, len(messages)) as (trace_headers, ids):
        records = [_record(message, trace_headers) for message in messages]
        ids += yield _batch(queue, records, for_sql(shared))
    return ids


def _batch(queue: str, records: list[dict[str, object]], shared: dict[str, object]) -> Statement:
    names = {name for record in records for name in record} & SQL_TYPES.keys()
    call = {name: shared[name] for name in shared.keys() & _OF_THE_CALL}
    for name in names & _OF_THE_CALL:
        if any(record.get(name) != call.get(name) for record in records):
            raise TypeError(f"{name} belongs to the whole batch, and not to one of its messages")
    names -= _OF_THE_CALL
    expression = f"""select array(select pgaq.enqueue_messages($1, array(
            select pgaq.make_message(m.payload::jsonb, m.bytes{named_arguments(names, "m")})
            from jsonb_to_recordset($2::jsonb) m {columns(names)}){named_arguments(call, "c")}))
        from jsonb_to_record($3::jsonb) c {columns(call)}"""
    return expression, queue, to_json(records), to_json(call)


def _record(message: NewMessage, trace_headers: dict[str, str]) -> dict[str, object]:
    options = message.options
    record = for_sql(merged({"headers": trace_headers}, options) if trace_headers else options)
    if isinstance(message.payload, bytes):
        record["bytes"] = rf"\x{message.payload.hex()}"
    else:
        record["payload"] = to_json(message.payload)
    return record
