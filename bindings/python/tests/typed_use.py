"""What a user's type checker must conclude. mypy --strict reads this file; nothing runs it.

Each "type: ignore" marks a mistake that must be caught, since mypy reports one that is not needed.
"""

import json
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


def use_views(db: petal.Store) -> MutableMapping[str, int]:
    assert_type(db.put_many([("a", b"")], if_absent=True), list[bool])
    assert_type(db.view("raw"), petal.View[bytes, bytes])
    users = db.view("users", keys=str, values=json)
    users["ann"] = {"age": 41}
    assert_type(list(users), list[str])
    hits = db.snapshot().view("hits", keys=str, values=int)
    assert_type(hits.get("ann"), int | None)
    assert_type(next(hits.scan(prefix="a")), tuple[str, int])
    hits[1] = 1  # type: ignore[index]
    hits.put("ann", "1")  # type: ignore[arg-type]
    return hits
