"""A store's options by name, and as the tuple that src/store.c takes and gives."""

import math
from typing import Any, Literal, TypedDict, cast

from ._support import InvalidError, choose


class Options(TypedDict, total=False):
    """The keyword arguments of petal.open. They are those of petal_options in petal.h.

    The first eight are saved in the store, and keep their saved value if they are left out or None.
    `timeout` is lock_timeout_ms, in seconds.
    """

    memtable_size: int | None
    filter_bits_per_key: float | None
    filter: Literal["bloom", "ribbon", "none"] | None
    filter_budget: Literal["shared", "uniform"] | None
    compression: Literal["lz4", "none", "zstd"] | None
    block_size: int | None
    prefix_length: int | None
    prefix_delimiter: str | bytes | None
    cache_size: int | None
    max_open_files: int | None
    create: bool
    read_only: bool
    preload_filters: bool
    direct_reads: bool
    no_threads: bool
    manual_compaction: bool
    mapped: bool
    shared: bool
    timeout: float | None


_NAMES = tuple(Options.__annotations__)
_SAVED = _NAMES[:8]
_CHOICES = {
    "filter": (None, "bloom", "ribbon", "none"),
    "filter_budget": (None, "shared", "uniform"),
    "compression": (None, "lz4", "none", "zstd"),
}
_FRACTIONAL = ("filter_bits_per_key", "timeout")
# In C, zero means "default", so these stand for a real zero.
_ZERO = {"cache_size": 2**64 - 1, "prefix_length": 2**32 - 1, "prefix_delimiter": 256}


def _encode(name: str, value: Any) -> object:
    if value is None:
        return 0
    if name in _CHOICES:
        return choose(name, value, _CHOICES[name])
    if name == "prefix_delimiter":
        delimiter = value.encode() if isinstance(value, str) else value
        if not isinstance(delimiter, bytes) or len(delimiter) != 1:
            raise InvalidError(f"prefix_delimiter must be one byte, not {value!r}")
        value = delimiter[0]
    if not hasattr(value, "__index__") and not (name in _FRACTIONAL and isinstance(value, float)):
        raise TypeError(f"{name} cannot be a {type(value).__name__}")
    if value < 0:
        raise InvalidError(f"{name} cannot be negative")
    if value == 0 and name == "filter_bits_per_key":
        raise InvalidError('filter_bits_per_key must be from 1 to 24; for no filters, give filter="none"')
    if name == "timeout":
        if math.isnan(value):
            raise InvalidError("timeout is not a number")
        return max(1, math.ceil(min(value * 1000, 2**63)))
    return value or _ZERO.get(name, 0)


def _decode(name: str, value: Any) -> object:
    if name in _CHOICES:
        return _CHOICES[name][value]
    if name == "prefix_delimiter":
        return bytes([value % 256]) if value else None
    if name == "prefix_length" and value in (0, _ZERO[name]):
        return None
    if name == "timeout":
        return value / 1000 or None
    if Options.__annotations__[name] is bool:
        return bool(value)
    return 0 if value == _ZERO.get(name) else value


def encode(options: Options) -> tuple[object, ...]:
    for name in options:
        if name not in _NAMES:
            raise TypeError(f"there is no option {name!r}: there are {', '.join(_NAMES)}")
    return tuple(_encode(name, options.get(name)) for name in _NAMES)


def decode(values: tuple[Any, ...]) -> Options:
    return cast(Options, {name: _decode(name, value) for name, value in zip(_NAMES, values, strict=True)})


def for_reopening(options: Options) -> Options:
    """Another handle on the same store must neither make it anew nor undo a later change of its settings."""
    return cast(Options, {name: value for name, value in options.items() if name not in (*_SAVED, "create")})
