"""Check settings against their annotations, and refuse a bad one with a `LeagueError`.

    @validated
    class Schedule:
        games: Annotated[int, Range(1, 1000)] = 100
        order: Annotated[str | None, OneOf(("random", "fixed"))] = None
        book: FilePath | None = None

    @validated_call
    def best(top: Annotated[int, Range(1, 50)] = 10) -> list[str]: ...

    Schedule(games=0)       # games must be from 1 to 1,000, not 0.
    best(top=1.5)           # top must be a whole number, not 1.5.
    check("lambda", 2, Annotated[float, Range(0, 1)])

pydantic does the checking, in strict mode: an int is a valid float, but neither `True` nor "2" is
a number, and a string is not a `Sequence[str]`. The value that pydantic returns is discarded,
because stored JSON and player identities would change if 1 became 1.0. Only NumPy scalars are
converted, to the equal Python numbers.

pydantic is slow to import, and a worker may never need it. So it is imported when the first value
is checked, and defaults are not checked.
"""

import difflib
import inspect
import math
import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, fields
from functools import cache, lru_cache, wraps
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    ParamSpec,
    TypeVar,
    dataclass_transform,
    get_args,
    get_origin,
    get_type_hints,
    overload,
)

from goleague.selfplay.core.errors import LeagueError

if TYPE_CHECKING:
    from pydantic import GetCoreSchemaHandler, TypeAdapter, ValidationError
    from pydantic_core import CoreSchema, ErrorDetails

T = TypeVar("T")
P = ParamSpec("P")

FilePath = str | os.PathLike[str]

# What a value should have been, by the type of pydantic's error or the class that the error names.
_EXPECTED = {
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
    "string_type": "text",
    "callable_type": "a function",
    "TorchModule": "a torch module",
    **dict.fromkeys(["Path", "PathLike", "path_type"], "a path"),
    **dict.fromkeys(["Sequence", "sequence_str", "list_type", "tuple_type"], "a list"),
    **dict.fromkeys(["Mapping", "dict_type"], "a table"),
}


class _Constraint:
    """A condition in an `Annotated` type. It is tested after the type, and None always meets it."""

    def __get_pydantic_core_schema__(
        self, source: Any, handler: "GetCoreSchemaHandler"
    ) -> "CoreSchema":
        from pydantic_core import core_schema

        return core_schema.no_info_after_validator_function(self.test, handler(source))

    def test(self, value: Any) -> None:
        """Raise a ValueError whose text completes the sentence "NAME must be ..."."""
        raise NotImplementedError


@dataclass(frozen=True)
class Range(_Constraint):
    """The number lies between `low` and `high`, both included."""

    low: float
    high: float

    def test(self, value: float | None) -> None:
        if value is not None and not self.low <= value <= self.high:
            shown = f"{value:,}".removesuffix(".0")  # pydantic passes an int as a float.
            raise ValueError(f"from {self.low:,} to {self.high:,}, not {shown}")


@dataclass(frozen=True, eq=False)
class OneOf(_Constraint):
    """The text is one of `choices`."""

    choices: Collection[str]

    def test(self, value: str | None) -> None:
        if value is not None and value not in self.choices:
            raise ValueError(f"one of {', '.join(self.choices)}; not {value!r}")


def check(name: str, value: T, annotation: Any) -> T:
    """Return `value` if it fits `annotation`, or else raise a LeagueError that calls it `name`."""
    from pydantic import ValidationError

    plain: Any = value
    if getattr(plain, "ndim", None) == 0:  # This is a NumPy scalar.
        value = plain = plain.item()
    try:
        _adapter(annotation).validate_python((value,))
    except ValidationError as error:
        raise LeagueError(_explain(name, value, error)) from None
    if isinstance(value, float) and math.isnan(value):
        raise LeagueError(f"{name} must be a number, not nan.")
    return value


@overload
def validated(cls: type[T], /) -> type[T]: ...
@overload
def validated(*, kw_only: bool = False) -> Callable[[type[T]], type[T]]: ...
@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def validated(cls: type[Any] | None = None, /, *, kw_only: bool = False) -> Any:
    """Make a frozen dataclass that checks every field before its own `__post_init__` runs."""

    def decorate(cls: Any) -> Any:
        own_checks = getattr(cls, "__post_init__", lambda self: None)

        def __post_init__(self: Any) -> None:
            for name, annotation, default in _declared_fields(cls):
                if (value := getattr(self, name)) is not default:
                    object.__setattr__(self, name, check(name, value, annotation))
            own_checks(self)

        cls.__post_init__ = __post_init__
        return dataclass(frozen=True, kw_only=kw_only)(cls)

    return decorate if cls is None else decorate(cls)


def validated_call(function: Callable[P, T]) -> Callable[P, T]:
    """Check the arguments whose types are `Annotated`. The others are passed on unchecked."""
    signature = inspect.signature(function)
    annotations = {
        name: parameter.annotation
        for name, parameter in signature.parameters.items()
        if _is_annotated(parameter.annotation)
    }

    @wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> T:
        call = signature.bind(*args, **kwargs)
        for name, annotation in annotations.items():
            if name in call.arguments:
                call.arguments[name] = check(name, call.arguments[name], annotation)
        return function(*call.args, **call.kwargs)

    return checked


def require_known(names: Collection[str], known: Collection[str], command: str) -> None:
    """Refuse a setting that `command` does not have, and suggest the nearest one that it has."""
    for name in names:
        if name not in known:
            near = difflib.get_close_matches(name, known, n=1)
            advice = f"Did you mean {near[0]}?" if near else f"See the flags of `{command}`."
            raise LeagueError(f"there is no setting {name!r}. {advice}")


def _is_annotated(annotation: Any) -> bool:
    return get_origin(annotation) is Annotated or any(map(_is_annotated, get_args(annotation)))


def _explain(name: str, value: Any, error: "ValidationError") -> str:
    """Word pydantic's error as one sentence. A union gives one problem for each of its types."""
    problems = error.errors()
    for problem in problems:
        if problem["type"] == "value_error":
            return f"{name} must be {problem['ctx']['error']}."
    if items := [problem for problem in problems if problem["input"] is not value]:
        item = items[0]["input"]
        expected = _expected([problem for problem in items if problem["input"] is item])
        return f"Each {name} must be {expected}, not {item!r}."
    return f"{name} must be {_expected(problems)}, not {value!r}."


def _expected(problems: Sequence["ErrorDetails"]) -> str:
    kinds = dict.fromkeys(
        _EXPECTED.get(problem.get("ctx", {}).get("class", problem["type"]))
        or problem["msg"].removeprefix("Input should be ")
        for problem in problems
    )
    return " or ".join(kind for kind in kinds if kind != "text" or "a path" not in kinds)


@cache
def _declared_fields(cls: type[Any]) -> list[tuple[str, Any, Any]]:
    """Return the name, annotation and default of each field."""
    annotations = get_type_hints(cls, include_extras=True)
    return [(each.name, annotations[each.name], each.default) for each in fields(cls) if each.init]


@lru_cache(maxsize=512)
def _adapter(annotation: Any) -> "TypeAdapter[tuple[Any]]":
    """Build the validator of a 1-tuple, since pydantic takes no config for a bare dataclass."""
    from pydantic import ConfigDict, TypeAdapter

    config = ConfigDict(strict=True, arbitrary_types_allowed=True)
    return TypeAdapter(tuple[annotation], config=config)
