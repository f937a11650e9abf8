"""Calls into ladon's C++ library. binding/functions.h describes its functions."""

from __future__ import annotations

import functools
import os
import warnings

from ladon._program import PREFIX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any


class Error(Exception):
    """A failure of ladon's, such as a file that cannot be written."""

    __module__ = "ladon"


class ConfigError(Error):
    """A fault in a config, an override or a query. The message says where it is."""

    __module__ = "ladon"


@functools.cache
def _load() -> Callable[[str, dict[str, object]], Any]:
    import ctypes
    import json
    import pickle

    # PyDLL keeps the interpreter's lock, so no other thread forks or changes the environment during a call.
    entry = ctypes.PyDLL(os.path.join(PREFIX, "lib", "ladon", "libladon_binding.so")).ladon_call
    entry.argtypes = [ctypes.c_char_p, ctypes.c_char_p, ctypes.POINTER(ctypes.c_size_t)]
    entry.restype = ctypes.c_void_p

    def exchange(name: str, arguments: dict[str, object]) -> Any:
        size = ctypes.c_size_t()
        reply = entry(name.encode(), json.dumps(arguments, ensure_ascii=False).encode(), size)
        return pickle.loads(ctypes.string_at(reply, size.value), encoding="utf-8", errors="surrogateescape")

    return exchange


def call(function: str, /, **arguments: object) -> Any:
    outcome, value = _load()(function, arguments)
    if outcome != "result":
        raise (ConfigError if outcome == "ConfigError" else Error)(value)
    return value


def strings(name: str, given: Iterable[str]) -> list[str]:
    """Checks an argument that is a list of strings. One string would otherwise be taken for its letters."""
    items = [] if isinstance(given, str) else list(given)
    if isinstance(given, (str, dict)) or not all(isinstance(item, str) for item in items):
        raise TypeError(f"{name}: expected a list of strings such as ['seed=1'], found {given!r}")
    return items


def warn(messages: Iterable[str]) -> None:
    """Passes the library's warnings on to the caller of a public function."""
    for message in messages:
        warnings.warn(message, stacklevel=3)
