"""The Python package beside plyvel, lmdb, diskcache and sqlite3. Run it as: tools/dev bench python

Each store gets the same random keys, in the same order. Most are loaded in bulk, untimed; the rest are the
timed puts, each its own write, which survives the death of the process but is not synced. Lookups are timed
after an untimed pass has warmed the caches, and their answers are checked. Times include Python's loop.
"""

import argparse
import gc
import importlib
import random
import sqlite3
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from turns import CACHE_BYTES, Pairs, compare_counters, compare_put_many, compare_view, expect

import petal

KEY_SIZE = 16
VALUE_SIZE = 100

Lookup = Callable[[bytes], object]


@dataclass(frozen=True)
class Subject:
    """A loaded store. `settle` ends the writes, and returns the fastest way to look a key up."""

    put: Callable[[bytes, bytes], object]
    settle: Callable[[], Lookup]


@dataclass(frozen=True)
class Workload:
    bulk: Pairs
    puts: Pairs
    present: list[bytes]
    absent: list[bytes]
    repeats: int


@contextmanager
def open_petal(path: Path, bulk: Pairs, *, mapped: bool = False) -> Iterator[Subject]:
    with petal.open(path, create=True, cache_size=CACHE_BYTES, mapped=mapped) as db:
        with db.ingest() as ingest:
            for key, value in bulk:
                ingest[key] = value

        def settle() -> Lookup:
            db.compact()
            return db.get

        yield Subject(db.put, settle)


@contextmanager
def open_plyvel(path: Path, bulk: Pairs) -> Iterator[Subject]:
    db = importlib.import_module("plyvel").DB(
        str(path),
        create_if_missing=True,
        bloom_filter_bits=10,
        lru_cache_size=CACHE_BYTES,
        write_buffer_size=32 << 20,
        compression=None,
    )
    with closing(db):
        for key, value in bulk:
            db.put(key, value)
        compact = partial(db.compact_range, start=b"\0", stop=b"\xff" * (KEY_SIZE + 1))
        compact()

        def settle() -> Lookup:
            compact()
            get: Lookup = db.get
            return get

        yield Subject(db.put, settle)


@contextmanager
def open_lmdb(path: Path, bulk: Pairs) -> Iterator[Subject]:
    lmdb = importlib.import_module("lmdb")
    size = (64 << 20) + 1024 * len(bulk)
    with lmdb.open(str(path), map_size=size, sync=False, metasync=False, writemap=True) as env:
        with env.begin(write=True) as transaction:
            transaction.cursor().putmulti(bulk, append=True)

        def put(key: bytes, value: bytes) -> None:
            with env.begin(write=True) as transaction:
                transaction.put(key, value)

        def settle() -> Lookup:
            get: Lookup = env.begin().get  # One read transaction serves every lookup.
            return get

        yield Subject(put, settle)


@contextmanager
def open_sqlite(path: Path, bulk: Pairs) -> Iterator[Subject]:
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.executescript(f"""
            PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
            PRAGMA cache_size = -{CACHE_BYTES >> 10}; PRAGMA mmap_size = {1 << 30};
            CREATE TABLE pairs (key BLOB PRIMARY KEY, value BLOB) WITHOUT ROWID; BEGIN;
        """)
        insert = "INSERT OR REPLACE INTO pairs VALUES (?, ?)"
        db.executemany(insert, bulk)
        db.execute("COMMIT")
        execute = db.cursor().execute

        def settle() -> Lookup:
            db.executescript("PRAGMA wal_checkpoint(TRUNCATE); BEGIN;")
            return lambda key: execute("SELECT value FROM pairs WHERE key = ?", (key,)).fetchone()

        yield Subject(lambda key, value: execute(insert, (key, value)), settle)


@contextmanager
def open_diskcache(path: Path, bulk: Pairs) -> Iterator[Subject]:
    with importlib.import_module("diskcache").Cache(
        str(path),
        eviction_policy="none",
        cull_limit=0,
        sqlite_synchronous=0,
        sqlite_cache_size=CACHE_BYTES // 4096,
        sqlite_mmap_size=1 << 30,
    ) as cache:
        with cache.transact():
            for key, value in bulk:
                cache.set(key, value)
        yield Subject(cache.set, lambda: cache.get)


STORES: dict[str, Callable[[Path, Pairs], AbstractContextManager[Subject]]] = {
    "petal": open_petal,
    "petal, mapped": partial(open_petal, mapped=True),
    "plyvel": open_plyvel,
    "lmdb": open_lmdb,
    "sqlite3": open_sqlite,
    "diskcache": open_diskcache,
}


def make_workload(keys: int, calls: int, repeats: int) -> Workload:
    rng = random.Random(1)
    pairs = [(rng.randbytes(KEY_SIZE), rng.randbytes(VALUE_SIZE)) for _ in range(keys)]
    # These are copies, so that the keys lie in memory in the order of their use, as the absent ones do.
    present = [bytes(bytearray(key)) for key, _ in rng.sample(pairs, calls)]
    absent = [rng.randbytes(KEY_SIZE) for _ in range(calls)]
    return Workload(sorted(pairs[calls:]), pairs[:calls], present, absent, repeats)


def nanoseconds_each(run: Callable[[], object], calls: int, repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter_ns()
        run()
        times.append(time.perf_counter_ns() - start)
    return statistics.median(times) / calls


def time_lookups(get: Lookup, keys: list[bytes], expected: int, repeats: int) -> float:
    def run() -> None:
        for key in keys:
            get(key)

    expect("keys found", sum(get(key) is not None for key in keys), expected)
    return nanoseconds_each(run, len(keys), repeats)


def time_store(subject: Subject, work: Workload) -> tuple[float, float, float]:
    def run_puts() -> None:
        put = subject.put
        for key, value in work.puts:
            put(key, value)

    put = nanoseconds_each(run_puts, len(work.puts), 1)
    get = subject.settle()
    present = time_lookups(get, work.present, len(work.present), work.repeats)
    return time_lookups(get, work.absent, 0, work.repeats), present, put


def compare_get_many(path: Path, work: Workload, c_program: Path) -> None:
    print(f"\n{'get_many, ns/key':<18}{'Python':>10}{'C':>10}{'ratio':>10}")
    for name, keys, expected in ("absent", work.absent, 0), ("present", work.present, len(work.present)):
        with petal.open(path, cache_size=CACHE_BYTES) as db:
            expect("keys found", sum(value is not None for value in db.get_many(keys)), expected)
            in_python = nanoseconds_each(partial(db.get_many, keys), len(keys), work.repeats)
        keys_file = path.with_name("keys")
        keys_file.write_bytes(b"".join(keys))
        command = [str(each) for each in (c_program, path, keys_file, KEY_SIZE, CACHE_BYTES)]
        runs = [subprocess.check_output(command).split() for _ in range(work.repeats)]
        expect("keys found", int(runs[0][1]), expected)
        in_c = statistics.median(float(run[0]) for run in runs)
        print(f"{name:<18}{in_python:>10.0f}{in_c:>10.0f}{in_python / in_c:>10.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/dev bench python", description=__doc__)
    parser.add_argument("--keys", type=int, default=1_000_000, help="keys in each store (a million)")
    parser.add_argument("--calls", type=int, help="calls in each timed pass (a twentieth of the keys)")
    parser.add_argument("--repeats", type=int, default=5, help="passes of lookups, for their median (5)")
    parser.add_argument("--turns", type=int, default=20, help="turns of each side of a ratio (20)")
    parser.add_argument("--c-program", type=Path, required=True, help=argparse.SUPPRESS)
    flags = parser.parse_args()
    calls = flags.keys // 20 if flags.calls is None else flags.calls
    if not 0 < calls <= min(flags.keys // 2, 1_000_000) or flags.repeats < 1:
        parser.error("--calls must be from 1 to half of --keys and at most a million, and --repeats positive")
    if flags.turns < 2:
        parser.error("--turns must be at least 2")

    gc.disable()
    work = make_workload(flags.keys, calls, flags.repeats)
    print(f"{flags.keys} keys of {KEY_SIZE} bytes, values of {VALUE_SIZE}, {calls} calls in a pass\n")
    print(f"{'ns/call':<18}{'absent':>10}{'present':>10}{'put':>10}")
    with tempfile.TemporaryDirectory() as folder:
        for name, open_store in STORES.items():
            with open_store(Path(folder, name), work.bulk) as subject:
                times = time_store(subject, work)
            print(f"{name:<18}" + "".join(f"{each:>10.0f}" for each in times), flush=True)
        compare_get_many(Path(folder, "petal"), work, flags.c_program)
        for seen_share in 0, 0.5:
            compare_put_many(Path(folder), work.bulk, flags.turns, seen_share)
        compare_view(Path(folder), flags.keys, flags.turns)
        compare_counters(Path(folder), flags.turns, min(0.2, flags.keys / 5e6))


if __name__ == "__main__":
    main()
