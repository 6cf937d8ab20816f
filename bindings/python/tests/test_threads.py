"""Threads that share a store, and the GIL."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from support import StoreTest


def in_threads(function, count=4):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(function, range(count)))


class Threads(StoreTest):
    def test_each_atomic_call_has_one_winner(self):
        db = self.new_store()
        keys = [b"%03d" % i for i in range(200)]
        self.assertEqual(sum(in_threads(lambda _: sum(db.put(k, k, if_absent=True) for k in keys))), 200)
        self.assertEqual(sum(in_threads(lambda _: sum(db.pop(k, None) == k for k in keys))), 200)
        in_threads(lambda _: [db.add("n") for _ in keys])
        self.assertEqual(db, {b"n": b"800"})

    def test_transact_loses_no_update(self):
        db = self.new_store()

        def increment(transaction):
            transaction["n"] = str(int(transaction.get("n", 0)) + 1)

        in_threads(lambda _: [db.transact(increment) for _ in range(100)])
        self.assertEqual(db["n"], b"400")

    def test_threads_take_turns_on_a_transaction_and_an_iterator(self):
        db = self.new_store()
        with db.transaction() as transaction:
            in_threads(lambda n: transaction.update(((n, i), "") for i in range(500)))
        keys = iter(db)
        shares = in_threads(lambda _: list(keys))
        self.assertEqual(sorted(key for share in shares for key in share), list(db))
        self.assertEqual(len(db), 2000)

    def test_the_gil_is_kept_only_when_the_filters_answer(self):
        db = self.new_store(filter_bits_per_key=24)
        db.update(a="", z="")
        db.flush()
        # With this interval, the other thread runs only if this one gives the GIL up.
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)
        go, ran = threading.Event(), threading.Event()
        thread = threading.Thread(target=lambda: (go.wait(), ran.set()))
        thread.start()
        go.set()
        self.assertFalse(any("m" in db for _ in range(200_000)))
        self.assertFalse(ran.is_set())
        self.assertTrue(any("a" in db and ran.is_set() for _ in range(10_000_000)))
        thread.join()

    def test_close_while_others_use_it(self):
        output = self.run_python("""
            import petal, sys, threading

            sys.setswitchinterval(1e-4)

            def use(work, started):
                try:
                    while True:
                        work()
                        started.release()
                except petal.ClosedError:
                    ended.append(work)

            ended = []
            for _ in range(5):
                db = petal.open("db", create=True)
                db.update((b"%d" % i, b"v") for i in range(300))
                snapshot, transaction = db.snapshot(), db.transaction()
                works = [
                    lambda: db.put("k", "v"),
                    lambda: db.get_many([b"1"] * 600),
                    lambda: list(db.items()),
                    lambda: list(snapshot),
                    lambda: next(iter(transaction)),
                    lambda: transaction.put("t", "v"),
                    lambda: db.transact(lambda own: own.add("n")),
                    db.stats,
                ]
                started = [threading.Semaphore(0) for _ in works]
                threads = [threading.Thread(target=use, args=pair) for pair in zip(works, started)]
                for thread in threads:
                    thread.start()
                for semaphore in started:
                    assert semaphore.acquire(timeout=200)
                threads += [threading.Thread(target=each.close) for each in (db, transaction)]
                threads[-1].start()
                threads[-2].start()
                db.close()
                petal.open("db").close()  # The lock is free once any close has returned.
                for thread in threads:
                    thread.join()
                transaction.rollback()
            print(len(ended), petal.verify("db"))
        """)
        self.assertEqual(output, "40 []\n")
