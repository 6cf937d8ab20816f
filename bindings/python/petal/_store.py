"""The store."""

import itertools
import json
import os
import random
import time
from collections.abc import Callable
from typing import Any, Self, TypeVar, Unpack

from . import _native, _options
from ._inspect import Trace, encode_path, trace
from ._mapping import Writable
from ._options import Options
from ._scopes import Batch, Ingest, Snapshot, Transaction
from ._support import ConflictError
from ._types import Key, Path

T = TypeVar("T")

_jitter = random.SystemRandom()  # It leaves the program's own random numbers alone, and differs after a fork.


class Store(Writable):
    """An open store: an ordered MutableMapping from bytes to bytes, which threads may share.

    A str is taken as UTF-8, and a tuple key as by petal.pack. A write that has returned survives the death of
    the process; with sync=True, it and all earlier ones survive a power cut.
    """

    path: str = ""
    """The store's folder, as it was given."""

    def __new__(cls, path: Path, **options: Unpack[Options]) -> Self:
        self = _native.open(cls, encode_path(path), _options.encode(options))
        self.path = os.fsdecode(path)
        return self

    def __init__(self, path: Path, **options: Unpack[Options]) -> None:
        """Open a store, as petal.open does."""

    def __repr__(self) -> str:
        return f"<{'closed ' if self.closed else ''}petal.Store {self.path!r}>"

    @property
    def options(self) -> Options:
        """The options in force, with the defaults filled in."""
        return _options.decode(_native.options(self))

    def snapshot(self) -> Snapshot:
        """Return a read-only mapping of the store as it is now."""
        return _native.snapshot(Snapshot, self)

    def batch(self, *, sync: bool = False) -> Batch:
        """Begin a batch. A with statement writes it atomically, unless its body raises."""
        batch = _native.batch(Batch, self)
        batch._sync = sync
        return batch

    def transaction(self, *, read_only: bool = False, sync: bool = False) -> Transaction:
        """Begin a transaction. A with statement commits it, which may raise ConflictError: see transact."""
        transaction = _native.transaction(Transaction, self, read_only)
        transaction._sync = sync
        return transaction

    def transact(self, function: Callable[[Transaction], T], *, sync: bool = False) -> T:
        """Call the function in a transaction, commit that, and return the function's result.

        After a conflict it is called again, so it should have no other effects. An exception rolls back.
        """
        losses = itertools.count()
        while True:
            with self.transaction(sync=sync) as transaction:
                result = function(transaction)
                try:
                    if not transaction._ended:
                        transaction.commit()
                    return result
                except ConflictError:
                    pass
            time.sleep(_jitter.uniform(0, 20e-6 * 2 ** min(next(losses), 9)))

    def ingest(self) -> Ingest:
        """Begin a bulk load of ascending keys. A with statement commits it, unless its body raises."""
        return _native.ingest(Ingest, self)

    def sync(self) -> None:
        """Make every earlier write survive a power cut. A closed or read-only store has nothing to do."""
        if not self.closed and not self.options["read_only"]:
            self._commit(True)

    def refresh(self) -> None:
        """Bring a read-only store up to the writer's present."""
        _native.refresh(self)

    def flush(self) -> None:
        """Write the memtable to a table."""
        _native.flush(self)

    def compact(
        self, start: Key | None = None, stop: Key | None = None, *, prefix: Key | None = None
    ) -> None:
        """Rewrite the keys within the bounds, or the whole store, under the current settings."""
        if start is None and stop is None and prefix is None:
            _native.compact(self)
        else:
            _native.compact_range(self, start, stop, prefix)

    def wait_idle(self) -> None:
        """Return once no background work is due."""
        _native.wait_idle(self)

    def estimate_size(
        self, start: Key | None = None, stop: Key | None = None, *, prefix: Key | None = None
    ) -> int:
        """Estimate the bytes that the keys within the bounds take, without a scan."""
        return _native.estimate_size(self, start, stop, prefix)

    def backup(self, path: Path, *, update: bool = False) -> None:
        """Copy the store to a new folder while writes go on. With update, it may hold an earlier backup."""
        _native.backup(self, encode_path(path), update)

    def clone(self, path: Path) -> None:
        """Copy the store at once, by hard links to its tables. The copy shares any damage to those."""
        _native.clone(self, encode_path(path))

    def stats(self) -> dict[str, Any]:
        """Return the statistics, named as in petal/inspect.h. This reads no file."""
        statistics: dict[str, Any] = json.loads(_native.stats(self))
        return statistics

    def explain(self, key: Key) -> Trace:
        """Look the key up, and return what each memtable and table did. Print the result to read it."""
        return trace(self, key)

    def _take(self, key: Key) -> bytes | None:
        return self.transact(lambda transaction: transaction._take(key))


def open(path: Path, **options: Unpack[Options]) -> Store:
    """Open the store in a folder, recovering it first if it was not closed.

    create=True makes it if there is none. One handle at a time may write, unless all have shared=True. Any
    number, in any process, may be opened with read_only=True. petal.Options lists the other options.
    """
    return Store(path, **options)
