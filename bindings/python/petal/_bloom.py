"""Bloom filters on their own, with no store."""

from dataclasses import dataclass
from typing import Any, Literal, Self

from . import _native
from ._support import InvalidError, choose
from ._types import Buffer

_KINDS = ("classic", "blocked", "counting", "deletable", "scalable")


@dataclass(frozen=True)
class BloomInfo:
    """A filter's shape and state. items is estimated from fill, the share of bits that is set."""

    kind: str
    capacity: int
    error_rate: float
    bits: int
    probes: int
    seed: int
    bytes: int
    items: int
    fill: float
    current_rate: float
    stages: int
    overfull: bool


class Bloom(_native.Filter):
    """A set in a few bits for each item: `in` is never wrongly False, and wrongly True at error_rate.

    Give capacity or bits, and the rest is worked out, by default for a rate of 1%. Of the kinds, "blocked" is
    the fastest, "counting" and "deletable" can remove items, and "scalable" grows as it fills.
    """

    def __new__(
        cls,
        capacity: int = 0,
        error_rate: float | None = None,
        *,
        kind: Literal["classic", "blocked", "counting", "deletable", "scalable"] = "classic",
        bits: int = 0,
        probes: int = 0,
        seed: int = 0,
        region_bits: int = 0,
        growth: int = 0,
    ) -> Self:
        if error_rate == 0:
            raise InvalidError("error_rate must be above 0")
        number = choose("kind", kind, _KINDS)
        return super().__new__(
            cls, capacity, error_rate or 0, number, bits, probes, seed, region_bits, growth
        )

    @classmethod
    def from_bytes(cls, data: Buffer) -> Self:
        """Return the filter that to_bytes saved. The bytes need not be trusted."""
        return _native.Filter.__new__(cls, data)

    def info(self) -> BloomInfo:
        """Return the filter's figures. This counts its bits, so it takes time in proportion to its size."""
        return BloomInfo(*self._info())

    def copy(self) -> Self:
        """Return an independent copy."""
        return self.from_bytes(self.to_bytes())

    def __or__(self, other: "Bloom") -> Self:
        return self.copy().__ior__(other)

    def __ior__(self, other: "Bloom") -> Self:
        self.merge(other)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_bytes, (self.to_bytes(),), self.__dict__ or None

    def __repr__(self) -> str:
        info = self.info()
        return f"<petal.Bloom {info.kind}, capacity={info.capacity}, error_rate={info.error_rate:g}>"
