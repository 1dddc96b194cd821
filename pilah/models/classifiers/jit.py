"""How pilah compiles with Numba. Only the modules of compiled code import this one.

Numba keeps compiled code beside its source file, or else in the user's cache folder. It writes each
file whole, so any number of processes may compile at once. It renews a function when that
function's own file changes, so compiled code calls nothing from another file.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])

_njit: Any = numba.njit
# Compiled code may not allocate. Its references to arrays then need no counting, which would double
# its time.
_OPTIONS = {"_nrt": False, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def inner(function: _Function) -> _Function:
    """Mark a function that only compiled code calls."""
    return _njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


def compiled_for(*examples: Any) -> Callable[[_Function], _Function]:
    """Compile a function now, for arguments of the examples' types, or load it from the cache."""
    signature = tuple(map(numba.typeof, examples))

    def compiled(function: _Function) -> _Function:
        try:
            return _njit(signature, cache=True, **_OPTIONS)(function)
        except Exception:
            # Neither folder can be written to, or the cache is damaged. Any other fault recurs.
            return _njit(signature, **_OPTIONS)(function)

    return compiled
