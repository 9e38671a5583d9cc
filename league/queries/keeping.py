"""Answers that last as long as what they are about."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, TypeVar, cast

_Work = TypeVar("_Work", bound=Callable[..., Any])


class Keeper:
    def __init__(self) -> None:
        self.shelves: dict[object, tuple[threading.Lock, OrderedDict[Hashable, Any]]] = {}


def kept(most: int = 1) -> Callable[[_Work], _Work]:
    """For a function whose first argument is a Keeper, which keeps its `most` recent answers.

    A thread that wants an answer waits for one that is working it out.
    """

    def keep(work: _Work) -> _Work:
        @wraps(work)
        def recall(keeper: Keeper, *key: Hashable) -> Any:
            lock, answers = keeper.shelves.setdefault(work, (threading.Lock(), OrderedDict()))
            with lock:
                if key not in answers:
                    answers[key] = work(keeper, *key)
                answers.move_to_end(key)
                if len(answers) > most:
                    answers.popitem(last=False)
                return answers[key]

        return cast(_Work, recall)

    return keep
