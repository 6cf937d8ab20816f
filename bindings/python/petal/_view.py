"""Typed views. Each call converts its arguments, and makes the same call on the view's source."""

import importlib
from collections.abc import Callable, Iterable, Iterator
from types import ModuleType
from typing import Any, Self, Unpack, overload

from . import _native
from ._codecs import STRING_END, KeyCodec, ValueCodec, value_codec
from ._ordered import MutableOrderedMapping, pairs_of
from ._support import InvalidError, KeyNotFoundError, as_pair
from ._types import AddOptions, K, Pairs, PutOptions, T, V


class ViewIterator(Iterator[T]):
    """A scan of a view, with the calls of petal.Iterator."""

    def __init__(self, scan: _native.Iterator[Any], convert: Callable[[Any], T], keys: KeyCodec) -> None:
        self._scan, self._convert, self._keys = scan, convert, keys

    def __next__(self) -> T:
        return self._convert(next(self._scan))

    def seek(self, key: Any, /) -> None:
        """Go on from the key, or if it is absent from the next one in the scan's direction."""
        self._scan.seek(self._keys.pack(key))

    def close(self) -> None:
        """End the scan, so that the store need not keep what it sees."""
        self._scan.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class View(_native.ViewReader[K, V], MutableOrderedMapping[K, V]):
    """The keys under one name, with keys and values of chosen types. It comes from Store.view.

    Its calls are those of its source, which may also be a snapshot, a transaction or a batch. It has nothing
    of its own to close. A value is a copy: to change the stored one, assign it again.
    """

    _source: Any
    _keys: KeyCodec
    _values: ValueCodec
    _value_type: Any

    def __new__(cls, source: _native.Handle, name: str | bytes, keys: type[K], values: Any) -> Self:
        key_codec, codec = KeyCodec(name, keys), value_codec(values)
        string_type = keys if key_codec.is_string else None
        before = key_codec.pack_prefix("") if string_type else b""
        self = super().__new__(cls, source, key_codec.pack, codec.loads, string_type, before, STRING_END)
        self._source, self._keys, self._values, self._value_type = source, key_codec, codec, values
        return self

    def __repr__(self) -> str:
        return f"<petal.View {self._keys.name!r} of {self._source!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        values = self._value_type
        by_name = values.__name__ if isinstance(values, ModuleType) else values  # A module has no pickle.
        return _unpickle, (self._source, self._keys.name, self._keys.kind, by_name)

    def may_contain(self, key: K, /) -> bool:
        """Return False if the key is surely absent. This never blocks."""
        maybe: bool = self._source.may_contain(self._keys.pack(key))
        return maybe

    def expires_at(self, key: K, /) -> int | None:
        """Return the Unix time at which the key expires, or None. Raises KeyError if it is absent."""
        try:
            moment: int | None = self._source.expires_at(self._keys.pack(key))
        except KeyNotFoundError:
            raise KeyNotFoundError(key) from None
        return moment

    @overload
    def get_many(self, keys: Iterable[K]) -> list[V | None]: ...
    @overload
    def get_many(self, keys: Iterable[K], default: T) -> list[V | T]: ...
    def get_many(self, keys: Iterable[K], default: object = None) -> list[Any]:
        """Return each key's value, or default."""
        if isinstance(keys, str | bytes):
            raise TypeError("expected an iterable of keys, not one key")
        found = self._source.get_many(map(self._keys.pack, keys))
        return [default if value is None else self._values.loads(value) for value in found]

    def _bounds(self, start: K | None, stop: K | None, prefix: K | None) -> tuple[bytes, bytes, bytes]:
        keys = self._keys
        return (
            keys.prefix if start is None else keys.pack(start),
            keys.end if stop is None else keys.pack(stop),
            keys.prefix if prefix is None else keys.pack_prefix(prefix),
        )

    def scan(
        self, start: K | None = None, stop: K | None = None, *, prefix: K | None = None, reverse: bool = False
    ) -> ViewIterator[tuple[K, V]]:
        """Iterate over the (key, value) pairs with the prefix and start <= key < stop, in key order."""
        scan = _native.scan(self._source, *self._bounds(start, stop, prefix), reverse, True, True)
        return ViewIterator(scan, self._load_item, self._keys)

    def scan_keys(
        self, start: K | None = None, stop: K | None = None, *, prefix: K | None = None, reverse: bool = False
    ) -> ViewIterator[K]:
        """As scan, for keys alone."""
        scan = _native.scan(self._source, *self._bounds(start, stop, prefix), reverse, True, False)
        return ViewIterator(scan, self._keys.unpack, self._keys)

    def _scan_values(self, reverse: bool) -> Iterator[V]:
        scan = _native.scan(self._source, None, None, self._keys.prefix, reverse, False, True)
        return map(self._values.loads, scan)

    def __len__(self) -> int:
        """Count the keys. This scans them all."""
        return sum(1 for _ in _native.scan(self._source, None, None, self._keys.prefix, False, True, False))

    def _load_item(self, item: tuple[bytes, bytes]) -> tuple[K, V]:
        return self._keys.unpack(item[0]), self._values.loads(item[1])

    def _own_key(self, key: Any) -> K:
        own: K = self._keys.unpack(self._keys.pack(key))
        return own

    def _own_value(self, value: Any) -> V:
        own: V = self._values.own(value)
        return own

    def __setitem__(self, key: K, value: V) -> None:
        self._source[self._keys.pack(key)] = self._values.dumps(value)

    def put(self, key: K, value: V, **options: Unpack[PutOptions]) -> bool:
        """Set the key's value, as Store.put does."""
        stored: bool = self._source.put(self._keys.pack(key), self._values.dumps(value), **options)
        return stored

    def put_many(self, pairs: Pairs[K, V], **options: Unpack[PutOptions]) -> list[bool]:
        """Put (key, value) pairs, or a mapping's items, as Store.put_many does."""
        pack, dumps = self._keys.pack, self._values.dumps
        packed = ((pack(key), dumps(value)) for key, value in map(as_pair, pairs_of(pairs)))
        stored: list[bool] = self._source.put_many(packed, **options)
        return stored

    def add(self, key: K, delta: int = 1, **options: Unpack[AddOptions]) -> int:
        """Add to a counter atomically, and return the sum. In a batch, the commit returns it."""
        if self._value_type not in (int, bytes, str):
            raise TypeError("add needs a view with values=int")
        total: int = self._source.add(self._keys.pack(key), delta, **options)
        return total

    def expect(self, key: K, value: V | None) -> None:
        """In a batch, set the condition that the key has a value with the same bytes, or for None none."""
        self._source.expect(self._keys.pack(key), None if value is None else self._values.dumps(value))

    def setdefault(self, key: K, default: Any = None, /) -> V:
        """Return the key's value, having set it to default if it was absent. This is atomic."""
        packed = self._keys.pack(key)
        if (stored := self._source.get(packed)) is None:
            stored = self._source.setdefault(packed, self._values.dumps(default))
        value: V = self._values.loads(stored)
        return value

    def _take(self, key: Any) -> Any:
        return self._source._take(self._keys.pack(key), self._values.loads)

    def __delitem__(self, key: K) -> None:
        try:
            del self._source[self._keys.pack(key)]
        except KeyNotFoundError:
            raise KeyNotFoundError(key) from None

    def delete(self, key: K, *, sync: bool = False) -> None:
        """Delete the key. Unlike del, this reads nothing, and an absent key is no error."""
        self._source.delete(self._keys.pack(key), sync=sync)

    def delete_range(self, start: K | None, stop: K | None, *, sync: bool = False) -> None:
        """Delete the keys with start <= key < stop, in one small write. None sets no bound."""
        self._source.delete_range(*self._bounds(start, stop, None)[:2], sync=sync)

    def delete_prefix(self, prefix: K, *, sync: bool = False) -> None:
        """Delete the keys that start with the prefix, which must not be empty, in one small write."""
        if self._own_key(prefix) in ("", b"", ()):
            raise InvalidError("the prefix is empty: to delete every key, call clear")
        self._source.delete_prefix(self._keys.pack_prefix(prefix), sync=sync)

    def clear(self) -> None:
        """Delete the view's keys, in one small write."""
        self.delete_range(None, None)


def _unpickle(source: _native.Handle, name: str | bytes, keys: type[Any], values: Any) -> View[Any, Any]:
    return View(source, name, keys, importlib.import_module(values) if isinstance(values, str) else values)
