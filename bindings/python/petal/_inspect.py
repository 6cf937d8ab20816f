"""Looking at a store: the trace of one lookup, and verifying or repairing its files."""

import os
from dataclasses import dataclass

from . import _native
from ._support import InvalidError
from ._types import Key, Path

# In the order of petal_step_verdict and petal_finding_kind.
_VERDICTS = (
    "empty",
    "out_of_range",
    "filter_no",
    "miss",
    "too_new",
    "found",
    "deleted",
    "range_deleted",
    "expired",
    "not_reached",
)
_FINDING_KINDS = ("damage", "repaired", "at_risk", "note")


@dataclass(frozen=True)
class Step:
    """One memtable or sorted run, as a lookup met it. For a memtable, table is None."""

    verdict: str
    table: int | None
    level: int
    block_reads: int
    cache_hits: int
    bytes_read: int

    def __str__(self) -> str:
        place = "memtable" if self.table is None else f"{self.table:06}.sst, level {self.level}"
        return f"{place}: {self.verdict.replace('_', ' ')}"


@dataclass(frozen=True)
class Trace:
    """What one lookup found, and its steps from the newest data to the oldest."""

    value: bytes | None
    steps: tuple[Step, ...]

    @property
    def found(self) -> bool:
        """Whether the key is present."""
        return self.value is not None

    def __str__(self) -> str:
        return "\n".join(map(str, self.steps))


@dataclass(frozen=True)
class Finding:
    """A result of verify or repair. Its kind is "damage", "repaired", "at_risk" or "note".

    The keys at risk run from smallest to largest inclusive, where None sets no bound.
    """

    kind: str
    file: str
    message: str
    offset: int
    smallest: bytes | None
    largest: bytes | None


def encode_path(path: Path) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise InvalidError("a path cannot contain a zero byte")
    return encoded


def trace(store: _native.Handle, key: Key) -> Trace:
    value, steps = _native.explain(store, key)
    return Trace(
        value, tuple(Step(_VERDICTS[verdict], table or None, *rest) for verdict, table, *rest in steps)
    )


def _findings(rows: list[tuple[int, bytes, bytes, int, bytes | None, bytes | None]]) -> list[Finding]:
    return [
        Finding(_FINDING_KINDS[kind], os.fsdecode(file), os.fsdecode(message), offset, smallest, largest)
        for kind, file, message, offset, smallest, largest in rows
    ]


def verify(path: Path, *, notes: bool = False) -> list[Finding]:
    """Read a whole store, open or not, and return the damage in it: an empty list if it is healthy.

    With notes, the list also has what is worth knowing but is not damage.
    """
    return [found for found in _findings(_native.verify(encode_path(path))) if notes or found.kind != "note"]


def repair(path: Path) -> list[Finding]:
    """Salvage what is readable of a store that is not open. Return what was done, and the keys at risk."""
    return _findings(_native.repair(encode_path(path)))


def destroy(path: Path) -> None:
    """Delete the files of a store that is not open, and its folder if that leaves it empty."""
    _native.destroy(encode_path(path))
