"""The exceptions, and the few helpers that the compiled module calls by name."""

import errno
import math
import os
from datetime import datetime, timedelta
from numbers import Real
from typing import Any, NoReturn


class Error(Exception):
    """The base of Petal's exceptions."""


class KeyNotFoundError(Error, KeyError):
    """The key is absent."""


class InvalidError(Error, ValueError):
    """An argument is bad, or past a limit. Nothing was written."""


class ClosedError(InvalidError):
    """The object has been closed, or belongs to the process that this one was forked from."""


class ConflictError(Error):
    """A condition failed, or a transaction lost to another write. Nothing was written."""

    key: bytes | None = None
    """The key whose condition failed, in a batch."""


class KeyExistsError(ConflictError):
    """The key of an if_absent put in a batch is present. Nothing was written."""


class CorruptionError(Error):
    """A file is damaged or missing. See petal.verify and petal.repair."""


class UnsupportedError(Error):
    """A file or an option needs a later release, or a build with zstd."""


class OutOfMemoryError(Error, MemoryError):
    """An allocation failed."""


class StorageError(Error, OSError):
    """A system call failed, and errno says why. A write may or may not have happened."""


class StoreNotFoundError(StorageError, FileNotFoundError):
    """There is no store at the path."""


class StoreExistsError(StorageError, FileExistsError):
    """The destination is already in use."""


class AccessError(StorageError, PermissionError):
    """The system denied access to a file."""


class ReadOnlyError(AccessError):
    """A write to a read-only store or transaction, to read-only media, or to a replica."""


class BusyError(StorageError, BlockingIOError):
    """Another handle, in any process, has the store open for writing, or held a shared one up too long."""


for _class in list(globals().values()):
    if isinstance(_class, type) and issubclass(_class, Error):
        _class.__module__ = "petal"

# By petal_status, each with the errno to give if the library has none.
_EXISTS = 2
_BY_STATUS: dict[int, tuple[type[Error], int]] = {
    1: (StoreNotFoundError, errno.ENOENT),
    _EXISTS: (StoreExistsError, errno.EEXIST),
    3: (InvalidError, 0),
    4: (OutOfMemoryError, 0),
    5: (StorageError, errno.EIO),
    6: (StorageError, errno.ENOSPC),
    7: (CorruptionError, 0),
    8: (BusyError, errno.EAGAIN),
    9: (ReadOnlyError, errno.EROFS),
    10: (UnsupportedError, 0),
    11: (ConflictError, 0),
    12: (StorageError, errno.ETIMEDOUT),
}
_BY_ERRNO: dict[int, type[Error]] = {
    errno.EACCES: AccessError,
    errno.EPERM: AccessError,
    errno.ENOENT: StoreNotFoundError,
}


def from_status(status: int, os_error: int, message: bytes) -> Error:
    kind, usual_errno = _BY_STATUS.get(status, (Error, 0))
    if kind is StorageError:
        kind = _BY_ERRNO.get(os_error, kind)
    text = os.fsdecode(message)
    return kind(os_error or usual_errno, text) if usual_errno else kind(text)


def raise_for_key(status: int, message: bytes, key: bytes) -> NoReturn:
    error = (KeyExistsError if status == _EXISTS else ConflictError)(os.fsdecode(message))
    error.key = key
    raise error


_LONG_AGO = 10**9  # The earliest Unix time that the library takes for a date.


def _milliseconds(ttl: float | timedelta) -> int:
    """Round up, so that no key goes early and no positive duration becomes 0."""
    if isinstance(ttl, timedelta):
        return -(ttl // timedelta(milliseconds=-1))
    if not isinstance(ttl, int | float):
        if not isinstance(ttl, Real):
            raise TypeError(f"ttl must be seconds or a timedelta, not {type(ttl).__name__}")
        ttl = float(ttl)
    if ttl <= 0:
        return 0
    if not ttl * 1000 < 2**64:
        raise InvalidError("ttl must be less than 2**64 milliseconds: for no expiry, give None")
    return max(1, math.ceil(round(ttl * 1000, 6)))  # 2.007 * 1000 is a little more than 2007.


def expiry(ttl: float | timedelta | None, expires_at: float | datetime | None) -> tuple[int, int]:
    """Return .ttl_ms and .expires_at for the library, in which 0 is never."""
    if ttl is not None:
        if expires_at is not None:
            raise InvalidError("give ttl or expires_at, not both")
        milliseconds = _milliseconds(ttl)
        return (milliseconds, 0) if milliseconds > 0 else (0, _LONG_AGO)
    if expires_at is None:
        return 0, 0
    moment = max(_LONG_AGO, expires_at.timestamp()) if isinstance(expires_at, datetime) else expires_at
    if not math.isfinite(moment):
        raise InvalidError("an expiry must be finite: for none, give None")
    if moment < _LONG_AGO:
        raise InvalidError(f"expires_at is a Unix time, and {moment} is long past: for a duration, give ttl")
    return 0, math.ceil(moment)


def as_pair(pair: object) -> tuple[Any, Any]:
    """Refuse a key of two characters, which would pass for a key and its value."""
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise TypeError(f"expected a (key, value) pair, not {pair!r:.60}")
    return pair[0], pair[1]


def choose(option: str, name: str | None, names: tuple[str | None, ...]) -> int:
    """Return the value of a C enum, from the names of its values in order."""
    if name not in names:
        raise InvalidError(f"{option} must be one of {', '.join(repr(n) for n in names if n)}, not {name!r}")
    return names.index(name)
