"""Turns values into JSON, and a payload into a handler's arguments by their annotations."""

import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, get_args, get_type_hints

import msgspec

from ._errors import PayloadError

_ENCODER = json.JSONEncoder(allow_nan=False, separators=(",", ":"))


def to_json(value: object) -> str:
    try:
        # msgspec's own encoder would turn NaN into null without a word.
        return _ENCODER.encode(msgspec.to_builtins(value, str_keys=True, enc_hook=_dump_model))
    except (TypeError, ValueError) as error:
        raise PayloadError(f"cannot be stored as JSON: {error}") from error


def _dump_model(value: Any) -> object:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True)
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"{type(value).__name__} has no JSON form")


def _load_model(kind: Any, value: object) -> object:
    if hasattr(kind, "model_validate_json"):
        return kind.model_validate_json(json.dumps(value))
    return value


class Signature:
    """The parameters of a handler after its first, which is the job."""

    def __init__(self, task: str, function: Callable[..., Any]) -> None:
        self._task, self._function = task, function
        parameters = list(inspect.signature(function).parameters.values())
        if not parameters:
            raise TypeError(f"task {task!r} must take the job as its first parameter")
        self._parameters = parameters[1:]

    def payload_of(self, args: Sequence[object], kwargs: Mapping[str, object]) -> object:
        """The payload for a call with these arguments."""
        raise NotImplementedError

    def decode(self, payload: str | bytes) -> Any:
        """What the handler gets for a payload, which is JSON text or else a queue's bytes."""
        raise NotImplementedError

    def _annotation(self, parameter: inspect.Parameter) -> Any:
        """Only this one is resolved, since the job's own may be imported just for type checkers."""
        if parameter.annotation is parameter.empty:
            return Any

        def holder() -> None: ...

        holder.__annotations__ = {"value": parameter.annotation}
        names = getattr(inspect.unwrap(self._function), "__globals__", {})
        return get_type_hints(holder, names, include_extras=True)["value"]

    def _misfit(self, reason: object) -> PayloadError:
        return PayloadError(f"the payload does not fit task {self._task!r}: {reason}")


class Arguments(Signature):
    """The payload is an object with a field for each parameter."""

    def __init__(self, task: str, function: Callable[..., Any]) -> None:
        super().__init__(task, function)
        if any(p.kind in (p.POSITIONAL_ONLY, p.VAR_POSITIONAL) for p in self._parameters):
            raise TypeError(f"task {task!r} must take its arguments by name")
        self._named = [p for p in self._parameters if p.kind is not p.VAR_KEYWORD]
        self._takes_any = len(self._named) < len(self._parameters)
        self._signature = inspect.Signature(self._parameters)

    def payload_of(self, args: Sequence[object], kwargs: Mapping[str, object]) -> object:
        try:
            self._signature.bind(*args, **kwargs)
        except TypeError as error:
            raise self._misfit(error) from None
        return {p.name: value for p, value in zip(self._named, args, strict=False)} | dict(kwargs)

    def decode(self, payload: str | bytes) -> dict[str, Any]:
        if not self._parameters:
            return {}
        try:
            fields = msgspec.structs.asdict(self._decoder.decode(payload))
            arguments = {name: v for name, v in fields.items() if v is not msgspec.UNSET}
            return {**json.loads(payload), **arguments} if self._takes_any else arguments
        except msgspec.DecodeError as error:
            raise self._misfit(error) from None

    @cached_property
    def _decoder(self) -> msgspec.json.Decoder[Any]:
        fields: list[Any] = [
            (
                p.name,
                self._annotation(p),
                msgspec.NODEFAULT if p.default is p.empty else msgspec.UNSET,
            )
            for p in self._named
        ]
        struct = msgspec.defstruct(
            "Arguments", fields, kw_only=True, forbid_unknown_fields=not self._takes_any
        )
        return msgspec.json.Decoder(struct, dec_hook=_load_model)


class Items(Signature):
    """The handler of a batch takes one list, of which each payload is an item."""

    def __init__(self, task: str, function: Callable[..., Any]) -> None:
        super().__init__(task, function)
        if len(self._parameters) != 1:
            raise TypeError(f"task {task!r} must take the batch and a list of payloads")

    def payload_of(self, args: Sequence[object], kwargs: Mapping[str, object]) -> object:
        if len(args) != 1 or kwargs:
            raise self._misfit("give the payload as the only argument, by position")
        return args[0]

    def decode(self, payload: str | bytes) -> Any:
        if isinstance(payload, bytes):
            return payload
        try:
            return self._decoder.decode(payload)
        except msgspec.DecodeError as error:
            raise self._misfit(error) from None

    @cached_property
    def _decoder(self) -> msgspec.json.Decoder[Any]:
        (item,) = get_args(self._annotation(self._parameters[0])) or (Any,)
        return msgspec.json.Decoder(item, dec_hook=_load_model)
