"""The names of the types that arguments may have."""

import os
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypedDict, TypeVar

if TYPE_CHECKING:
    from typing_extensions import Buffer as Buffer
else:
    Buffer = bytes | bytearray | memoryview

Value: TypeAlias = str | Buffer
Key: TypeAlias = Value | tuple[Value | int | float, ...]
Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Duration: TypeAlias = float | timedelta | None
Moment: TypeAlias = float | datetime | None

K = TypeVar("K")
V = TypeVar("V")
T = TypeVar("T")

Pairs: TypeAlias = Iterable[tuple[K, V]] | Mapping[Any, V]


class AddOptions(TypedDict, total=False):
    ttl: Duration
    expires_at: Moment
    sync: bool


class PutOptions(AddOptions, total=False):
    if_absent: bool


class Codec(Protocol[V]):
    """What turns a view's values into bytes and back, as the modules json and pickle do."""

    def dumps(self, value: V, /) -> Value: ...

    def loads(self, data: bytes, /) -> V: ...
