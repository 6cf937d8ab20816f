"""Comparisons in short turns, in alternating order, so that a noisy machine treats each side alike."""

import importlib
import multiprocessing
import random
import sqlite3
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

import petal

CACHE_BYTES = 256 << 20
BATCH_SIZE = 1000
PROCESSES = 4
COUNTERS = 10_000

Pairs = list[tuple[bytes, bytes]]
Turn = Callable[[int], float]  # Given the turn's number, it returns nanoseconds for each call.


def expect(what: str, found: int, expected: int) -> None:
    if found != expected:
        raise SystemExit(f"{what}: {found}, where it should be {expected}")


def timed(run: Callable[[int], int]) -> Turn:
    """`run` returns how many calls it made."""

    def turn(number: int) -> float:
        start = time.perf_counter_ns()
        calls = run(number)
        return (time.perf_counter_ns() - start) / calls

    return turn


def compare(title: str, sides: dict[str, Turn], turns: int) -> None:
    """Print each side's mean time, and its ratio to the first's with the middle half of the turns' ratios."""
    times: dict[str, list[float]] = {name: [] for name in sides}
    for number in range(turns):
        for name in reversed(sides) if number % 2 else sides:
            times[name].append(sides[name](number))
    first = next(iter(times.values()))
    print(f"\n{title:<46}{'ns':>8}{'ratio':>8}")
    for name, own in times.items():
        low, _, high = statistics.quantiles((a / b for a, b in zip(own, first, strict=True)), n=4)
        ratio = "" if own is first else f"{sum(own) / sum(first):>8.2f} ({low:.2f} to {high:.2f})"
        print(f"{name:<46}{statistics.mean(own):>8.0f}{ratio}", flush=True)


def compare_put_many(folder: Path, loaded: Pairs, turns: int, seen_share: float) -> None:
    """Over all turns, each store is offered as many pairs as it was loaded with."""
    rng = random.Random(2)
    calls = max(1, len(loaded) // turns)
    key_size, value_size = map(len, loaded[0])
    seen = int(calls * seen_share)
    batches = []
    for _ in range(turns):
        keys = [key for key, _ in rng.sample(loaded, seen)]
        keys += [rng.randbytes(key_size) for _ in range(calls - seen)]
        rng.shuffle(keys)
        # Made in the order of their use, as an application's are.
        pairs = [(bytes(bytearray(key)), rng.randbytes(value_size)) for key in keys]
        batches.append([pairs[start : start + BATCH_SIZE] for start in range(0, calls, BATCH_SIZE)])

    lmdb, size = importlib.import_module("lmdb"), (64 << 20) + 2048 * len(loaded)
    with (
        petal.open(folder / f"petal {seen}", create=True, cache_size=CACHE_BYTES) as db,
        lmdb.open(str(folder / f"lmdb {seen}"), size, sync=False, metasync=False, writemap=True) as env,
    ):
        with db.ingest() as ingest, env.begin(write=True) as transaction:
            for pair in loaded:
                ingest.put(*pair)
            transaction.cursor().putmulti(loaded, append=True)
        with env.begin() as transaction:  # Both start warm.
            for get in db.get, transaction.get:
                expect("loaded keys found", sum(get(key) is not None for key, _ in loaded), len(loaded))

        def in_petal(turn: int) -> int:
            stored = sum(db.put_many(batch, if_absent=True).count(True) for batch in batches[turn])
            db.wait_idle()  # Or its flushes and compactions would run in lmdb's turn.
            expect("pairs that Petal stored", stored, calls - seen)
            return calls

        def in_lmdb(turn: int) -> int:
            stored = 0
            for batch in batches[turn]:
                with env.begin(write=True) as transaction:
                    stored += transaction.cursor().putmulti(batch, overwrite=False)[1]
            expect("pairs that lmdb stored", stored, calls - seen)
            return calls

        sides = {"petal, put_many": timed(in_petal), "lmdb, putmulti": timed(in_lmdb)}
        compare(f"Put if absent, {seen_share:.0%} of the keys present", sides, turns)


def compare_view(folder: Path, keys: int, turns: int) -> None:
    """Two stores have the same keys of 16 characters, one of them in a view."""
    rng = random.Random(3)
    absent = [[rng.randbytes(8).hex() for _ in range(max(1, keys // turns))] for _ in range(turns)]
    with petal.open(folder / "plain", create=True) as db, petal.open(folder / "viewed", create=True) as other:
        view = other.view("users", keys=str, values=str)
        for _ in range(0, keys, BATCH_SIZE):
            pairs = [(rng.randbytes(8).hex(), "value") for _ in range(BATCH_SIZE)]
            db.put_many(pairs)
            view.put_many(pairs)
        db.compact()
        other.compact()

        def look_up(get: Callable[[str], object], turn: int) -> int:
            for key in absent[turn]:
                get(key)
            return len(absent[turn])

        for get in db.get, view.get:
            expect("absent keys found", sum(get(key) is not None for each in absent for key in each), 0)
        sides = {"the store": timed(partial(look_up, db.get)), "a view": timed(partial(look_up, view.get))}
        compare("Get of an absent str key", sides, turns)


@cache
def open_counters(name: str, path: str) -> Callable[[str, int], int]:
    """Return the call that adds to a counter and gives the sum. It stays open as long as its process."""
    if name == "petal":
        return petal.open(path, create=True, shared=True).add
    if name == "diskcache":
        shards = importlib.import_module("diskcache").FanoutCache(
            path, shards=8, timeout=60, eviction_policy="none", cull_limit=0, sqlite_synchronous=0
        )
        return partial(shards.incr, retry=True)
    db = sqlite3.connect(path, timeout=60, isolation_level=None)
    db.executescript(f"""
        PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; PRAGMA mmap_size = {1 << 30};
        CREATE TABLE IF NOT EXISTS counters (key TEXT PRIMARY KEY, n INTEGER) WITHOUT ROWID;
    """)
    add = "INSERT INTO counters VALUES (?, ?) ON CONFLICT DO UPDATE SET n = n + excluded.n RETURNING n"
    return lambda key, delta: int(db.execute(add, (key, delta)).fetchall()[0][0])


@cache
def shuffled_counters() -> list[str]:
    return [f"counter {number}" for number in random.sample(range(COUNTERS), COUNTERS)]


def add_for(name: str, path: str, seconds: float) -> int:
    add, keys, calls = open_counters(name, path), shuffled_counters(), 0
    end = time.perf_counter() + seconds
    while not calls or time.perf_counter() < end:
        add(keys[calls % COUNTERS], 1)
        calls += 1
    return calls


def total_of(name: str, path: str) -> int:
    return sum(open_counters(name, path)(key, 0) for key in shuffled_counters())


def compare_counters(folder: Path, turns: int, seconds: float) -> None:
    calls = dict.fromkeys(("petal", "sqlite3", "diskcache"), 0)
    paths = {name: str(folder / f"{name} counters") for name in calls}
    with ExitStack() as stack:
        spawn = multiprocessing.get_context("spawn")
        workers = [stack.enter_context(ProcessPoolExecutor(1, spawn)) for _ in range(PROCESSES)]

        def run(name: str, _turn: int) -> int:
            jobs = [worker.submit(add_for, name, paths[name], seconds) for worker in workers]
            made = sum(job.result() for job in jobs)
            calls[name] += made
            return made

        for name, path in paths.items():
            calls[name] = sum(worker.submit(add_for, name, path, seconds).result() for worker in workers)
        sides = {name: timed(partial(run, name)) for name in calls}
        compare(f"{PROCESSES} processes add to {COUNTERS} counters", sides, turns)
        for name, path in paths.items():
            expect(f"the total in {name}", workers[0].submit(total_of, name, path).result(), calls[name])
