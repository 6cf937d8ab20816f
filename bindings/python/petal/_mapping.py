"""What stores, snapshots, transactions and batches share: the mapping protocol, scans and deletes."""

from collections.abc import Callable, Iterable, Mapping, MutableMapping
from typing import Any, Self, overload

from . import _native
from ._ordered import ABSENT, MutableOrderedMapping, OrderedMapping, pairs_of
from ._support import as_pair
from ._types import Codec, Duration, K, Key, Moment, Pairs, T, V, Value
from ._view import View


class Resource(_native.Handle):
    """Something that a with statement closes."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError(
            f"this {type(self).__name__} cannot be pickled or copied: only a store with shared=True can"
        )


class Viewable(Resource):
    """Something that has typed views."""

    @overload
    def view(
        self, name: str | bytes, *, keys: type[bytes] = ..., values: type[bytes] = ...
    ) -> View[bytes, bytes]: ...
    @overload
    def view(self, name: str | bytes, *, keys: type[K]) -> View[K, bytes]: ...
    @overload
    def view(self, name: str | bytes, *, values: type[V] | Codec[V]) -> View[bytes, V]: ...
    @overload
    def view(self, name: str | bytes, *, keys: type[K], values: type[V] | Codec[V]) -> View[K, V]: ...
    def view(self, name: str | bytes, *, keys: type[Any] = bytes, values: Any = bytes) -> View[Any, Any]:
        """Return a mapping of the keys (name, key), which takes and gives keys and values of these types.

        keys is bytes, str, int or tuple. values is bytes, str, int for counters, or anything with dumps and
        loads, such as json. Nothing is unpickled unless it is pickle.
        """
        return View(self, name, keys, values)


class Readable(_native.Reader, Viewable, OrderedMapping[bytes, bytes]):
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

    def __iter__(self) -> _native.Iterator[bytes]:
        return self.scan_keys()

    def __reversed__(self) -> _native.Iterator[bytes]:
        return self.scan_keys(reverse=True)

    def _scan_values(self, reverse: bool) -> _native.Iterator[bytes]:
        return _native.scan(self, None, None, None, reverse, False, True)

    def _own_key(self, key: Any) -> bytes:
        return _native.key_bytes(key)

    def _own_value(self, value: Any) -> bytes:
        return _native.value_bytes(value)


class Writes(_native.Writer, Viewable):
    """The writes that a store, a transaction and a batch share. With sync, a write survives a power cut."""

    def put_many(
        self,
        pairs: Pairs[Key, Value],
        *,
        if_absent: bool = False,
        ttl: Duration = None,
        expires_at: Moment = None,
        sync: bool = False,
    ) -> list[bool]:
        """Put each (key, value) pair, or each item of a mapping, and return what each put did."""
        return [
            self.put(key, value, if_absent=if_absent, ttl=ttl, expires_at=expires_at, sync=sync)
            for key, value in map(as_pair, pairs_of(pairs))
        ]

    def delete(self, key: Key, *, sync: bool = False) -> None:
        """Delete the key. Unlike del, this reads nothing, and an absent key is no error."""
        self._delete(sync, key)

    def delete_range(self, start: Key | None, stop: Key | None, *, sync: bool = False) -> None:
        """Delete the keys with start <= key < stop, in one small write. None sets no bound."""
        self._delete_range(sync, b"" if start is None else start, stop)

    def delete_prefix(self, prefix: Key, *, sync: bool = False) -> None:
        """Delete the keys that start with the prefix, which must not be empty, in one small write."""
        self._delete_prefix(sync, prefix)


class Writable(Readable, Writes, MutableOrderedMapping[bytes, bytes]):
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
                return self._own_value(default)
        return value

    def update(
        self, other: Mapping[Any, Value] | Iterable[tuple[Key, Value]] | Any = (), /, **more: Value
    ) -> None:
        """Put each pair, as dict.update does. They are separate writes: to make them one, use a batch."""
        MutableMapping.update(self, other, **more)

    def clear(self) -> None:
        """Delete every key, in one small write."""
        self.delete_range(None, None)

    def _take(self, key: Any, load: Callable[[bytes], Any] = bytes) -> Any:
        """If load raises, the key stays."""
        if (value := self.get(key)) is None:
            return ABSENT
        loaded = load(value)
        self.delete(key)
        return loaded
