"""What stores, snapshots, transactions and batches share: the mapping protocol, scans and deletes."""

from collections.abc import ItemsView, Iterable, Iterator, Mapping, MutableMapping, ValuesView
from typing import Any, NoReturn, Self, TypeVar, overload

from . import _native
from ._support import KeyNotFoundError
from ._types import Duration, Key, Moment, Value

T = TypeVar("T")


class Resource(_native.Handle):
    """Something that a with statement closes."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            f"a {type(self).__name__} cannot be pickled or copied: open the store in each process"
        )


class Items(ItemsView[bytes, bytes]):
    """A view that scans once, where the inherited one would look each key up."""

    _mapping: Any

    def __iter__(self) -> Iterator[tuple[bytes, bytes]]:
        return _native.scan(self._mapping, None, None, None, False, True, True)


class Values(ValuesView[bytes]):
    """As Items, for values."""

    _mapping: Any

    def __iter__(self) -> Iterator[bytes]:
        return _native.scan(self._mapping, None, None, None, False, False, True)

    def __contains__(self, value: object) -> bool:
        return any(each == value for each in self)


class Readable(_native.Reader, Resource, Mapping[bytes, bytes]):
    """An ordered mapping from bytes to bytes. A str is taken as UTF-8, and a tuple key as by petal.pack."""

    @overload
    def get_many(self, keys: Iterable[Key]) -> list[bytes | None]: ...
    @overload
    def get_many(self, keys: Iterable[Key], default: T) -> list[bytes | T]: ...
    def get_many(self, keys: Iterable[Key], default: object = None) -> list[Any]:
        """Return each key's value, or default, faster than one by one.

        Each 256 keys are read at one moment. To read more at one moment, use a snapshot.
        """
        return self._get_many(keys, default)

    def scan(
        self,
        start: Key | None = None,
        stop: Key | None = None,
        *,
        prefix: Key | None = None,
        reverse: bool = False,
    ) -> _native.Iterator[tuple[bytes, bytes]]:
        """Iterate over the (key, value) pairs with the prefix and start <= key < stop, in key order."""
        return _native.scan(self, start, stop, prefix, reverse, True, True)

    def scan_keys(
        self,
        start: Key | None = None,
        stop: Key | None = None,
        *,
        prefix: Key | None = None,
        reverse: bool = False,
    ) -> _native.Iterator[bytes]:
        """As scan, for keys alone. It reads no large value."""
        return _native.scan(self, start, stop, prefix, reverse, True, False)

    def items(self) -> ItemsView[bytes, bytes]:
        """Return a view of the (key, value) pairs, in key order."""
        return Items(self)

    def values(self) -> ValuesView[bytes]:
        """Return a view of the values, in key order."""
        return Values(self)

    def __iter__(self) -> _native.Iterator[bytes]:
        return self.scan_keys()

    def __reversed__(self) -> _native.Iterator[bytes]:
        return self.scan_keys(reverse=True)

    def __len__(self) -> int:
        """Count the keys. This scans them all."""
        with self.scan_keys() as keys:
            return sum(1 for _ in keys)

    def __bool__(self) -> bool:
        """Return whether there is any key. This reads only the first."""
        with self.scan_keys() as keys:
            return next(keys, None) is not None


class Deletes(_native.Writer, Resource):
    """The deletes of a store, a transaction or a batch. With sync, a write survives a power cut."""

    def delete(self, key: Key, *, sync: bool = False) -> None:
        """Delete the key. Unlike del, this reads nothing, and an absent key is no error."""
        self._delete(sync, key)

    def delete_range(self, start: Key | None, stop: Key | None, *, sync: bool = False) -> None:
        """Delete the keys with start <= key < stop, in one small write. None sets no bound."""
        self._delete_range(sync, b"" if start is None else start, stop)

    def delete_prefix(self, prefix: Key, *, sync: bool = False) -> None:
        """Delete the keys that start with the prefix, which must not be empty, in one small write."""
        self._delete_prefix(sync, prefix)


class Writable(Readable, Deletes, MutableMapping[bytes, bytes]):
    """An ordered, mutable mapping from bytes to bytes."""

    def add(
        self, key: Key, delta: int = 1, *, ttl: Duration = None, expires_at: Moment = None, sync: bool = False
    ) -> int:
        """Add to a counter atomically, and return the sum.

        A counter is a signed 64-bit integer in decimal digits, so int(db[key]) reads it. An absent key counts
        as 0, and only then does the expiry apply.
        """
        return self._add(key, delta, ttl, expires_at, sync)

    def setdefault(self, key: Key, default: Value = b"", /) -> bytes:
        """Return the key's value, having set it to default if it was absent. This is atomic."""
        while (value := self.get(key)) is None:
            if self.put(key, default, if_absent=True):
                return default.encode() if isinstance(default, str) else bytes(default)
        return value

    @overload
    def pop(self, key: Key, /) -> bytes: ...
    @overload
    def pop(self, key: Key, /, default: T) -> bytes | T: ...
    def pop(self, key: Key, /, default: object = ...) -> object:
        """Delete the key and return its value. Of several threads that pop one key, only one gets it."""
        value = self._take(key)
        if value is None and default is ...:
            raise KeyNotFoundError(key)
        return default if value is None else value

    def popitem(self) -> tuple[bytes, bytes]:
        """Delete the first key, and return it with its value."""
        while (key := next(self.scan_keys(), None)) is not None:
            if (value := self._take(key)) is not None:
                return key, value
        raise KeyNotFoundError("popitem(): there are no keys")

    def update(
        self, other: Mapping[Any, Value] | Iterable[tuple[Key, Value]] | Any = (), /, **more: Value
    ) -> None:
        """Put each pair, as dict.update does. They are separate writes: to make them one, use a batch."""
        MutableMapping.update(self, other, **more)

    def clear(self) -> None:
        """Delete every key, in one small write."""
        self.delete_range(None, None)

    def _take(self, key: Key) -> bytes | None:
        value = self.get(key)
        if value is not None:
            self.delete(key)
        return value
