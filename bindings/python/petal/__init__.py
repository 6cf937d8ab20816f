"""Petal: an embedded, ordered key-value store that answers "not here" without reading the disk.

with petal.open("seen.db", create=True) as db:
    db["plum"] = b"blue"
    assert "pear" not in db
"""

from ._bloom import Bloom, BloomInfo
from ._inspect import Finding, Step, Trace, destroy, repair, verify
from ._native import VERSION as _VERSION
from ._native import Iterator, pack, unpack
from ._options import Options
from ._scopes import Batch, Ingest, Snapshot, Transaction
from ._store import Store, open
from ._support import (
    AccessError,
    BusyError,
    ClosedError,
    ConflictError,
    CorruptionError,
    Error,
    InvalidError,
    KeyExistsError,
    KeyNotFoundError,
    OutOfMemoryError,
    ReadOnlyError,
    StorageError,
    StoreExistsError,
    StoreNotFoundError,
    UnsupportedError,
)
from ._types import Codec, Key, Value
from ._view import View

__version__: str = _VERSION
__all__ = [
    "AccessError",
    "Batch",
    "Bloom",
    "BloomInfo",
    "BusyError",
    "ClosedError",
    "Codec",
    "ConflictError",
    "CorruptionError",
    "Error",
    "Finding",
    "Ingest",
    "InvalidError",
    "Iterator",
    "Key",
    "KeyExistsError",
    "KeyNotFoundError",
    "Options",
    "OutOfMemoryError",
    "ReadOnlyError",
    "Snapshot",
    "Step",
    "StorageError",
    "Store",
    "StoreExistsError",
    "StoreNotFoundError",
    "Trace",
    "Transaction",
    "UnsupportedError",
    "Value",
    "View",
    "destroy",
    "open",
    "pack",
    "repair",
    "unpack",
    "verify",
]
