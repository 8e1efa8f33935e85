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
