"""Code that needs a data library. Each call runs in a process of its own: see `process.call`."""

import time
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

P = ParamSpec("P")


def timed(function: Callable[P, None]) -> Callable[P, float]:
    """Make a function return the seconds it took."""

    @wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> float:
        start = time.perf_counter()
        function(*args, **kwargs)
        return time.perf_counter() - start

    return wrapper


def counted(function: Callable[P, int]) -> Callable[P, tuple[float, int]]:
    """Make a function that counts something return the seconds it took, and the count."""

    @wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> tuple[float, int]:
        start = time.perf_counter()
        count = function(*args, **kwargs)
        return time.perf_counter() - start, count

    return wrapper
