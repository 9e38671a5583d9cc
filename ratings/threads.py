"""Keep linear algebra on one core."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

from threadpoolctl import ThreadpoolController

_Arguments = ParamSpec("_Arguments")
_Value = TypeVar("_Value")


@cache
def _libraries() -> Any:
    return ThreadpoolController()


def one_thread(function: Callable[_Arguments, _Value]) -> Callable[_Arguments, _Value]:
    """Limit BLAS to one thread, since its threads are slow while games keep every core busy."""

    @wraps(function)
    def limited(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Value:
        with _libraries().limit(limits=1, user_api="blas"):
            return function(*arguments, **options)

    return limited
