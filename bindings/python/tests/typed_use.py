"""What a user's type checker must conclude. mypy --strict reads this file; nothing runs it.

Each "type: ignore" marks a mistake that must be caught, since mypy reports one that is not needed.
"""

from collections.abc import MutableMapping
from datetime import timedelta
from pathlib import Path
from typing import assert_type

import petal


def use_a_store() -> MutableMapping[bytes, bytes]:
    with petal.open(Path("db"), create=True, filter="ribbon") as db:
        assert_type(db, petal.Store)
        db["plum"] = "blue"
        del db["user", 1]
        assert_type(db[bytearray(b"plum")], bytes)
        assert_type(db.get("plum"), bytes | None)
        assert_type(db.get("plum", 0), bytes | int)
        assert_type(db.get_many(["plum"]), list[bytes | None])
        assert_type(db.put("url", b"", if_absent=True, ttl=timedelta(days=7)), bool)
        assert_type(next(db.scan(prefix="p")), tuple[bytes, bytes])
        assert_type(db.transact(lambda transaction: transaction.add("n")), int)
        with db.batch() as batch:
            assert_type(batch.commit(), list[int])
        db["n"] = 1  # type: ignore[assignment]
        db.snapshot()["a"] = "b"  # type: ignore[index]
    return petal.open("db", filter="cuckoo")  # type: ignore[arg-type]


def use_a_filter() -> None:
    bloom = petal.Bloom(capacity=1000, error_rate=0.001)
    assert_type(bloom | bloom, petal.Bloom)
    assert_type(bloom.contains_many(["a"]), list[bool])
    bloom.add(1)  # type: ignore[arg-type]
