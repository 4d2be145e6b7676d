"""Remembered results, for functions that travel to Spark's workers with a script."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def remembered(function: Function) -> Function:
    """As `functools.cache`, whose functions are pickled by name and so only work where the package is installed."""
    results: dict[tuple[Any, ...], Any] = {}

    @functools.wraps(function)
    def remembering(*arguments: Any) -> Any:
        if arguments not in results:
            results[arguments] = function(*arguments)
        return results[arguments]

    return cast(Function, remembering)
