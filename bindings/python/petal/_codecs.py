"""How a typed view's keys and values become bytes, and come back.

A key is stored as the tuple (name, key), or for a tuple as (name, *key).
"""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from ._native import key_bytes, pack, unpack, value_bytes
from ._support import InvalidError
from ._types import Value

STRING_END = b"\0\1"  # How every packed str or bytes ends.


def _same(given: Any) -> Any:
    return given


def _only(kind: type[Any]) -> Callable[[Any], Any]:
    def check(given: Any) -> Any:
        if not isinstance(given, kind):
            raise TypeError(f"this view takes {kind.__name__}, not {type(given).__name__}")
        return given

    return check


def _plain_bytes(key: Any) -> bytes:
    if isinstance(key, tuple):
        raise TypeError("this view takes bytes, not tuple")
    return key_bytes(key)


_KEY_CHECKS: dict[type[Any], Callable[[Any], Any]] = {
    bytes: _plain_bytes,
    str: _only(str),
    int: operator.index,
    tuple: _only(tuple),
}


class KeyCodec:
    def __init__(self, name: str | bytes, kind: type[Any]) -> None:
        if not isinstance(name, str | bytes):
            raise TypeError(f"a view's name must be str or bytes, not {type(name).__name__}")
        if kind not in _KEY_CHECKS:
            raise TypeError(f"keys must be bytes, str, int or tuple, not {kind!r}")
        self.name = name
        self.kind = kind
        self.is_string = kind in (bytes, str)
        self.prefix = pack((name,))
        self.end = self.prefix[:-1] + b"\2"  # The first key after those with the prefix.
        self._check = _KEY_CHECKS[kind]

    def pack(self, key: Any) -> bytes:
        key = self._check(key)
        return pack((self.name, *key) if self.kind is tuple else (self.name, key))

    def pack_prefix(self, prefix: Any) -> bytes:
        """Return what the keys start with that start with this string, or extend this tuple."""
        packed = self.pack(prefix)
        return packed.removesuffix(STRING_END) if self.is_string else packed

    def unpack(self, packed: bytes) -> Any:
        try:
            elements = unpack(packed)[1:]
            if self.kind is tuple:
                return elements
            (key,) = elements
            if self.kind is str and isinstance(key, bytes):
                return key.decode()
            if type(key) is self.kind:
                return key
        except ValueError:
            pass
        raise InvalidError(
            f"the view {self.name!r} has keys={self.kind.__name__}, and the stored key {packed!r:.200} "
            "is not of that type"
        )


class ValueCodec(NamedTuple):
    dumps: Callable[[Any], Value]
    loads: Callable[[bytes], Any]
    own: Callable[[Any], Any]
    """Gives a value as a read would, to compare it."""


_VALUE_CODECS = {
    bytes: ValueCodec(_same, bytes, value_bytes),
    str: ValueCodec(_only(str), bytes.decode, _same),
    int: ValueCodec(lambda number: b"%d" % operator.index(number), int, _same),
}


def value_codec(values: Any) -> ValueCodec:
    if isinstance(values, type) and values in _VALUE_CODECS:
        return _VALUE_CODECS[values]
    if not hasattr(values, "dumps") or not hasattr(values, "loads"):
        raise TypeError(
            f"values must be bytes, str, int or have dumps and loads, as json does, not {values!r}"
        )
    return ValueCodec(values.dumps, values.loads, _same)
