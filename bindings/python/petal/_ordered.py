"""Python's mapping protocol over scans, for stores, snapshots, transactions and typed views alike.

A store takes one key in several forms, such as "a", b"a" and bytearray(b"a"), and gives it back in one. The
inherited comparisons and set operations would hold those to be different, so these first put the other
operand's elements in the mapping's own form.
"""

from abc import abstractmethod
from collections.abc import (
    Callable,
    ItemsView,
    Iterable,
    Iterator,
    KeysView,
    Mapping,
    MutableMapping,
    Set,
    ValuesView,
)
from typing import Any, cast, overload

from ._support import InvalidError, KeyNotFoundError
from ._types import K, Pairs, T, V

ABSENT = object()


def pairs_of(pairs: Pairs[K, V]) -> Iterable[tuple[K, V]]:
    return pairs.items() if isinstance(pairs, Mapping) else pairs


def _own_form(convert: Callable[[Any], Any], element: object) -> Any:
    """Give ABSENT for what could not be stored, which like a stranger to a dict is simply not there."""
    try:
        return convert(element)
    except (TypeError, UnicodeError, InvalidError):
        return ABSENT


class OrderedMapping(Mapping[K, V]):
    @abstractmethod
    def scan(self, *, reverse: bool = False) -> Iterator[tuple[K, V]]: ...

    @abstractmethod
    def scan_keys(self, *, reverse: bool = False) -> Iterator[K]: ...

    @abstractmethod
    def _scan_values(self, reverse: bool) -> Iterator[V]: ...

    @abstractmethod
    def _own_key(self, key: Any) -> K:
        """Return the key as a scan would give it, or raise if it cannot be one."""

    @abstractmethod
    def _own_value(self, value: Any) -> V: ...

    def keys(self) -> KeysView[K]:
        """Return a view of the keys, in order. Its set operations take keys in any form."""
        return Keys(self)

    def items(self) -> ItemsView[K, V]:
        """Return a view of the (key, value) pairs, in key order."""
        return Items(self)

    def values(self) -> ValuesView[V]:
        """Return a view of the values, in key order."""
        return Values(self)

    def __iter__(self) -> Iterator[K]:
        return self.scan_keys()

    def __reversed__(self) -> Iterator[K]:
        return self.scan_keys(reverse=True)

    def __len__(self) -> int:
        """Count the keys. This scans them all."""
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        """Return whether there is any key. This reads only the first."""
        return next(iter(self), ABSENT) is not ABSENT

    def __eq__(self, other: object) -> bool:
        """Compare with a dict or the like by contents. Of Petal's own objects, each equals only itself."""
        if isinstance(other, OrderedMapping):
            return self is other
        return self.items() == other.items() if isinstance(other, Mapping) else NotImplemented


class MutableOrderedMapping(OrderedMapping[K, V], MutableMapping[K, V]):
    @abstractmethod
    def _take(self, key: Any) -> Any:
        """Delete the key atomically, and return its value or ABSENT."""

    @overload
    def pop(self, key: Any, /) -> V: ...
    @overload
    def pop(self, key: Any, /, default: T) -> V | T: ...
    def pop(self, key: Any, /, default: object = ABSENT) -> object:
        """Delete the key and return its value. Of several threads that pop one key, only one gets it."""
        value = self._take(key)
        if value is ABSENT and default is ABSENT:
            raise KeyNotFoundError(key)
        return default if value is ABSENT else value

    def popitem(self) -> tuple[K, V]:
        """Delete the first key, and return it with its value."""
        while (key := next(iter(self), None)) is not None:
            if (value := self._take(key)) is not ABSENT:
                return key, value
        raise KeyNotFoundError("popitem(): there are no keys")


class _Set(Set[Any]):
    """& and - give elements of their left operand, as it has them. | and ^ give the mapping's own form."""

    _mapping: OrderedMapping[Any, Any]

    @abstractmethod
    def _own(self, element: Any) -> Any: ...

    @abstractmethod
    def _key_of(self, element: Any) -> object: ...

    def _converted(self, other: Iterable[object]) -> set[Any]:
        return {each if (own := _own_form(self._own, each)) is ABSENT else own for each in other}

    def __bool__(self) -> bool:
        return bool(self._mapping)

    def __le__(self, other: Set[Any]) -> bool:
        if not isinstance(other, Set):
            return NotImplemented
        shared = {
            self._key_of(self._own(each)) for each in other if each in self
        }  # A value may have no hash.
        return all(key in shared for key in self._mapping)

    def __ge__(self, other: Set[Any]) -> bool:
        return all(each in self for each in other) if isinstance(other, Set) else NotImplemented

    def __eq__(self, other: object) -> bool:
        return self >= other and self <= other if isinstance(other, Set) else NotImplemented

    def __lt__(self, other: Set[Any]) -> bool:
        return self <= other and not self >= other

    def __gt__(self, other: Set[Any]) -> bool:
        return self >= other and not self <= other

    def __and__(self, other: Iterable[Any]) -> set[Any]:
        return {self._own(each) for each in other if each in self}

    def __rand__(self, other: Iterable[Any]) -> set[Any]:
        return {each for each in other if each in self}

    def __sub__(self, other: Iterable[Any]) -> set[Any]:
        theirs = self._converted(other)
        return {each for each in self if each not in theirs}

    def __rsub__(self, other: Iterable[Any]) -> set[Any]:
        return {each for each in other if each not in self}

    def __or__(self, other: Iterable[Any]) -> set[Any]:
        return self._converted(other).union(iter(self))

    def __xor__(self, other: Iterable[Any]) -> set[Any]:
        return self._converted(other).symmetric_difference(iter(self))

    __ror__ = __or__
    __rxor__ = __xor__


class Keys(_Set, KeysView[K]):
    def _own(self, element: Any) -> Any:
        return self._mapping._own_key(element)

    def _key_of(self, element: Any) -> object:
        return element

    def __contains__(self, key: object) -> bool:
        own = _own_form(self._own, key)
        return own is not ABSENT and own in self._mapping

    def __iter__(self) -> Iterator[K]:
        return iter(self._mapping)

    def __reversed__(self) -> Iterator[K]:
        return reversed(self._mapping)


class Items(_Set, ItemsView[K, V]):
    def _own(self, element: Any) -> Any:
        if not isinstance(element, tuple) or len(element) != 2:
            raise TypeError("an item is a (key, value) pair")
        return self._mapping._own_key(element[0]), self._mapping._own_value(element[1])

    def _key_of(self, element: Any) -> object:
        return element[0]

    def __contains__(self, item: object) -> bool:
        own = _own_form(self._own, item)
        return own is not ABSENT and cast(bool, self._mapping.get(own[0], ABSENT) == own[1])

    def __iter__(self) -> Iterator[tuple[K, V]]:
        """Scan once, where the inherited one would look each key up."""
        return self._mapping.scan()

    def __reversed__(self) -> Iterator[tuple[K, V]]:
        return self._mapping.scan(reverse=True)


class Values(ValuesView[V]):
    _mapping: OrderedMapping[Any, V]

    def __bool__(self) -> bool:
        return bool(self._mapping)

    def __contains__(self, value: object) -> bool:
        own = _own_form(self._mapping._own_value, value)
        return own is not ABSENT and any(each == own for each in self)

    def __iter__(self) -> Iterator[V]:
        return self._mapping._scan_values(False)

    def __reversed__(self) -> Iterator[V]:
        return self._mapping._scan_values(True)
