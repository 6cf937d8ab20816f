"""The store."""

import json
import os
from collections.abc import Callable
from functools import partial
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import Any, Self, Unpack

from . import _native, _options
from ._inspect import Trace, encode_path, trace
from ._mapping import Writable
from ._options import Options
from ._ordered import pairs_of
from ._scopes import Batch, Ingest, Snapshot, Transaction
from ._support import BusyError
from ._types import Duration, Key, Moment, Pairs, Path, T, Value


def _refuse_unfinished(result: object) -> None:
    """The body of a coroutine or a generator would run after the commit, if at all."""
    if isinstance(result, CoroutineType | GeneratorType | AsyncGeneratorType):
        if isinstance(result, CoroutineType):
            result.close()
        raise TypeError(
            f"transact needs a function that does its work before it returns, and this one returned an "
            f"unfinished {type(result).__name__}: nothing was written"
        )


class Store(Writable):
    """An open store: an ordered MutableMapping from bytes to bytes, which threads may share.

    A str is taken as UTF-8, and a tuple key as by petal.pack. A write that has returned survives the death of
    the process; with sync=True, it and all earlier ones survive a power cut.
    """

    path: str = ""
    """The store's folder, as it was given."""

    _origin: tuple[str, Options] | None = None  # How another process opens a shared store.

    def __new__(cls, path: Path, **options: Unpack[Options]) -> Self:
        self = super().__new__(cls)
        self.path = os.fsdecode(path)
        self._open(path, options)
        if options.get("shared"):
            self._origin = os.path.realpath(self.path), _options.for_reopening(options)
        return self

    def __init__(self, path: Path, **options: Unpack[Options]) -> None:
        """Open a store, as petal.open does."""

    def _open(self, path: Path, options: Options) -> None:
        try:
            _native.open(self, encode_path(path), _options.encode(options))
        except BusyError as busy:
            advice = "handles that write side by side must all be opened with shared=True"
            raise BusyError(busy.errno, f"{busy.strerror}; {advice}") from None

    def _reopen(self) -> None:
        """Called by the compiled module, at a shared store's first use in a forked child."""
        assert self._origin
        self._open(*self._origin)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._origin is None:
            return super().__reduce__()
        path, options = self._origin
        return partial(type(self), **options), (path,)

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

        After a conflict it is called again, so it should have no other effects. One that has lost twice goes
        ahead of the other calls of transact. An exception rolls back, as does the transaction's rollback.
        """
        results: list[T] = []

        def attempt(transaction: Transaction) -> bool:
            transaction._in_transact = True
            try:
                results[:] = [function(transaction)]
                _refuse_unfinished(results[0])
                return transaction._wants_commit()
            finally:
                transaction._dropped = True

        _native.transact(Transaction, self, attempt, sync)
        return results[0]

    def put_many(
        self,
        pairs: Pairs[Key, Value],
        *,
        if_absent: bool = False,
        ttl: Duration = None,
        expires_at: Moment = None,
        sync: bool = False,
    ) -> list[bool]:
        """Put (key, value) pairs, or a mapping's items, in one commit. Return which were stored.

        With if_absent, each is evaluated by itself, after those before it. That is the fastest way to drop
        duplicates. If the iterable raises, or the pairs take more than 1 GiB, nothing is stored.
        """
        return _native.put_many(self, pairs_of(pairs), if_absent, ttl, expires_at, sync)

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

    def _take(self, key: Any, load: Callable[[bytes], Any] = bytes) -> Any:
        return self.transact(lambda transaction: transaction._take(key, load))


def open(path: Path, **options: Unpack[Options]) -> Store:
    """Open the store in a folder, recovering it first if it was not closed.

    create=True makes it if there is none. One handle at a time may write, unless all have shared=True. Any
    number, in any process, may be opened with read_only=True. petal.Options lists the other options.

    A shared store goes on working in a forked child, and can be pickled. A child cannot use any other.
    """
    return Store(path, **options)
