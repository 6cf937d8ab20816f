"""What a store begins and a with statement ends: snapshots, transactions, batches and ingests."""

from . import _native
from ._mapping import Deletes, Readable, Resource, Writable
from ._types import Duration, Key, Moment, Value


class Snapshot(Readable):
    """A fixed view of a store, from Store.snapshot. The store keeps what it sees until it is closed."""


class Pending(_native.Writer, Resource):
    """Writes that a with statement commits, or drops if its body raises."""

    _sync = False
    _ended = False

    def commit(self) -> object:
        """Apply the writes atomically, and close this whether or not that succeeds."""
        return self._finish()

    def _finish(self) -> list[int]:
        try:
            return self._commit(self._sync)
        finally:
            self.close()

    def rollback(self) -> None:
        """Drop the writes, and close this."""
        self.close()

    def close(self) -> None:
        """The same as rollback, unless the writes have been committed."""
        self._ended = True
        super().close()

    def __exit__(self, *exception: object) -> None:
        # If the store was closed in the body, the commit raises: the writes must not vanish in silence.
        if exception[0] is None and not self._ended:
            self.commit()
        else:
            self.close()


class Transaction(Pending, Writable):
    """A serializable transaction, from Store.transaction. It reads a snapshot plus its own writes.

    Its commit raises ConflictError if another write has touched what it read.
    """

    def commit(self) -> None:
        """Apply the writes atomically, or raise ConflictError. Either way, the transaction is over."""
        self._finish()


class Batch(Pending, Deletes):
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
