"""Compiled loops. Import them inside the function that calls them, because numba is slow to load.

Kernels are serial and release the GIL; `gxdb.parallel` spreads them over threads. A kernel calls helpers from
its own file only, as numba's cache does not notice edits to other files.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    return cast(Function, numba.njit(nogil=True, cache=True, error_model="numpy")(function))
