"""What a store begins and a with statement ends: snapshots, transactions, batches and ingests."""

import warnings

from . import _native
from ._mapping import Readable, Resource, Writable, Writes
from ._support import ClosedError, InvalidError
from ._types import Duration, Key, Moment, Value


class Snapshot(Readable):
    """A fixed view of a store, from Store.snapshot. The store keeps what it sees until it is closed."""


class Pending(_native.Writer, Resource):
    """Writes that a with statement commits, or drops if its body raises."""

    _sync = False
    _decided = False  # By commit or rollback.
    _dropped = False  # By close.

    def commit(self) -> object:
        """Apply the writes atomically, and close this whether or not that succeeds."""
        return self._finish()

    def _finish(self) -> list[int]:
        try:
            return self._commit(self._sync)
        finally:
            self.rollback()

    def rollback(self) -> None:
        """Drop the writes, and close this."""
        self._decided = True
        self.close()

    def close(self) -> None:
        """Drop the writes, and close this. Unlike after rollback, a with statement then raises ClosedError.

        So writes do not vanish if something else closes it, as a Shelf closes what it wraps.
        """
        self._dropped = True
        super().close()

    def _wants_commit(self) -> bool:
        """Decide at the normal end of a with statement, or of the function of transact."""
        if self._dropped and self._has_writes and not self._decided:
            raise ClosedError(
                f"the {type(self).__name__.lower()} was closed before its commit, so nothing was written: "
                "wrap a view of it in a Shelf, which closes what it wraps, or call rollback() to drop it"
            )
        return not self._dropped

    def __exit__(self, *exception: object) -> None:
        # If the store was closed in the body, the commit raises: the writes must not vanish in silence.
        if exception[0] is None and self._wants_commit():
            self.commit()
        else:
            self.rollback()

    def __del__(self) -> None:
        if self._has_writes and not self._dropped:
            message = f"a petal.{type(self).__name__} was never committed, so its writes are lost"
            warnings.warn(message, ResourceWarning, stacklevel=2, source=self)


class Transaction(Pending, Writable):
    """A serializable transaction, from Store.transaction. It reads a snapshot plus its own writes.

    Its commit raises ConflictError if another write has touched what it read.
    """

    _in_transact = False

    def commit(self) -> None:
        """Apply the writes atomically, or raise ConflictError. Either way, the transaction is over."""
        if self._in_transact:
            raise InvalidError("transact commits when its function returns: leave commit() out")
        self._finish()


class Batch(Pending, Writes):
    """Writes to be applied in order and atomically, from Store.batch."""

    def add(self, key: Key, delta: int = 1, *, ttl: Duration = None, expires_at: Moment = None) -> None:
        """Add to a counter, as Store.add does. The commit returns the sum."""
        self._add(key, delta, ttl, expires_at, False)

    def expect(self, key: Key, value: Value | None) -> None:
        """Write the batch only if the key has this value before it, or for None only if it is absent."""
        self._expect(key, value)

    def commit(self) -> list[int]:
        """Write the batch and close it. Return the sum that each add left.

        If a condition or an if_absent put fails, it writes nothing, and raises ConflictError with that key.
        """
        return self._finish()


class Ingest(Pending):
    """A bulk load, from Store.ingest. Put keys in ascending order; they all appear at the commit."""

    def commit(self) -> None:
        """Make all the keys visible and durable at once, and end the ingest."""
        self._finish()
