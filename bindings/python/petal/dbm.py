"""The standard library's dbm interface, for programs that take the name of such a module.

    with petal.dbm.open("cache", "c") as db:
        db["plum"] = "blue"

A database is an ordinary store, and so a folder. Any number of processes may write to it at once.
"""

import errno
import os
import stat
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import suppress
from typing import Any, Literal, Self

from . import _inspect, _store
from ._support import Error, KeyNotFoundError, StoreNotFoundError
from ._types import Path, T, Value

__all__ = ["Database", "error", "open"]


class error(Error, OSError):
    """Any failure but an absent key. Being an OSError, it is also caught as dbm.error."""


def _call(function: Callable[..., T], *arguments: Any, **options: Any) -> T:
    try:
        return function(*arguments, **options)
    except KeyNotFoundError:
        raise
    except (Error, OSError) as failure:
        if isinstance(failure, OSError) and failure.errno:
            raise error(failure.errno, failure.strerror, failure.filename) from failure
        raise error(str(failure)) from failure


class Database(MutableMapping[Any, Any]):
    """A mapping from bytes to bytes, which takes str as UTF-8. It comes from open."""

    def __init__(self, store: _store.Store) -> None:
        self._store = store

    def __getitem__(self, key: Value) -> bytes:
        return _call(self._store.__getitem__, key)

    def __contains__(self, key: object) -> bool:
        return _call(self._store.__contains__, key)

    def __setitem__(self, key: Value, value: Value) -> None:
        _call(self._store.__setitem__, key, value)

    def __delitem__(self, key: Value) -> None:
        _call(self._store.__delitem__, key)

    def __iter__(self) -> Iterator[bytes]:
        keys = _call(iter, self._store)
        while (key := _call(next, keys, None)) is not None:
            yield key

    def __len__(self) -> int:
        return _call(len, self._store)

    def __bool__(self) -> bool:
        return _call(bool, self._store)

    def __eq__(self, other: object) -> bool:
        return self is other if isinstance(other, Database) else _call(self._store.__eq__, other)

    def keys(self) -> list[bytes]:  # type: ignore[override]
        """Return the keys in order, as a list, as the other dbm modules do."""
        return list(iter(self))

    def items(self) -> list[tuple[bytes, bytes]]:  # type: ignore[override]
        """Return the (key, value) pairs in order, as a list."""
        return _call(lambda: list(self._store.scan()))

    def values(self) -> list[bytes]:  # type: ignore[override]
        """Return the values in the order of their keys, as a list."""
        return [value for _, value in self.items()]

    def setdefault(self, key: Value, default: Any = b"", /) -> bytes:
        """Return the key's value, having set it to default if it was absent."""
        return _call(self._store.setdefault, key, default)

    def pop(self, key: Value, /, *default: Any) -> Any:
        """Delete the key and return its value, or else the default if there is one."""
        return _call(self._store.pop, key, *default)

    def clear(self) -> None:
        """Delete every key."""
        _call(self._store.clear)

    def sync(self) -> None:
        """Make every earlier write survive a power cut."""
        _call(self._store.sync)

    def close(self) -> None:
        """Sync and close. Closing again does nothing."""
        _call(self._store.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _make_folder(path: Path, mode: int, anew: bool) -> None:
    with suppress(FileNotFoundError):
        found = os.lstat(path)
        if stat.S_ISREG(found.st_mode) and found.st_size > 0:
            raise error(
                errno.EEXIST, "this is a file, perhaps another module's, and a store is a folder", path
            )
        if stat.S_ISREG(found.st_mode):  # As tempfile makes them.
            os.unlink(path)
    if anew:
        with suppress(StoreNotFoundError):
            _inspect.destroy(path)
    with suppress(FileExistsError):
        os.mkdir(path, mode | (mode & 0o444) >> 2 | stat.S_IRWXU)


def open(file: Path, flag: Literal["r", "w", "c", "n"] = "r", mode: int = 0o666) -> Database:
    """Open a database: "r" to read it as it is now, "w" to write, "c" to make it if need be, "n" to empty it.

    A new folder admits those whom mode, less the umask, would admit to a file.
    """
    if flag not in ("r", "w", "c", "n"):
        raise ValueError(f"flag must be one of 'r', 'w', 'c' or 'n', not {flag!r}")
    create = flag in ("c", "n")
    if create:
        _call(_make_folder, file, mode, flag == "n")
    return Database(_call(_store.open, file, create=create, read_only=flag == "r", shared=flag != "r"))
