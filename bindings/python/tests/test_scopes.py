"""Batches, transactions and ingests: their writes are committed, or the program hears why not."""

import gc
import shelve
import threading
import warnings
import weakref

from support import StoreTest

import petal


class Scopes(StoreTest):
    def test_writes_appear_at_the_end_or_never(self):
        db = self.new_store()
        for begin in db.batch, db.transaction, db.ingest:
            with self.assertRaises(ZeroDivisionError), begin() as writes:
                writes["raised"] = ""
                raise ZeroDivisionError
            with begin() as writes:
                writes["rolled back"] = ""
                writes.rollback()
            with begin() as writes:
                writes["kept"] = ""
                self.assertFalse(db)
            self.assertEqual(db.popitem(), (b"kept", b""))
            self.assertFalse(db)

    def test_conditions_and_sums_of_a_batch(self):
        db = self.new_store()
        db["a"] = "1"
        for expected in "2", None:
            with self.assertRaises(petal.ConflictError) as caught, db.batch() as batch:
                batch["b"] = ""
                batch.expect("a", expected)
            self.assertEqual(caught.exception.key, b"a")
        with self.assertRaises(petal.KeyExistsError), db.batch() as batch:
            batch.put("a", "", if_absent=True)
        batch = db.batch()
        batch.expect("a", "1")
        batch.add("a", 2)
        batch.add("a", 3)
        self.assertEqual(batch.commit(), [3, 6])
        self.assertEqual(db, {b"a": b"6"})

    def test_sync_reaches_the_log(self):
        db = self.new_store()
        db["first"] = ""
        for write in (
            lambda sync: db.put("a", "", sync=sync),
            lambda sync: db.add("n", sync=sync),
            lambda sync: db.delete("a", sync=sync),
            lambda sync: db.transact(lambda transaction: transaction.put("a", ""), sync=sync),
        ):
            before = db.stats()["log_syncs"]
            write(False)
            write(True)
            self.assertEqual(db.stats()["log_syncs"], before + 1)

    def test_a_conflict_raises_and_transact_tries_again(self):
        db = self.new_store()
        with self.assertRaises(petal.ConflictError), db.transaction() as transaction:
            transaction["saw"] = transaction.get("absent", "nothing")
            db["absent"] = "1"
        seen = []

        def copy_value(transaction):
            seen.append(transaction["absent"])
            transaction["saw"] = seen[-1]
            if len(seen) == 1:
                db["absent"] = "2"
            return "result"

        self.assertEqual((db.transact(copy_value), seen, db["saw"]), ("result", [b"1", b"2"], b"2"))

    def test_an_ingest_refuses_disorder_and_goes_on(self):
        db = self.new_store()
        with db.ingest() as ingest:
            ingest["b"] = ""
            self.assertRaises(petal.InvalidError, ingest.put, "a", "")
            ingest["c"] = ""
        self.assertEqual(list(db), [b"b", b"c"])

    def test_a_shelf_cannot_drop_a_transaction_in_silence(self):
        db = self.new_store()

        def save(writes):
            shelve.Shelf(writes)["order"] = [1]

        self.assertRaisesRegex(petal.ClosedError, "nothing was written", db.transact, save)
        for begin in db.transaction, db.batch:
            with self.assertRaisesRegex(petal.ClosedError, "nothing was written"), begin() as writes:
                save(writes)
        self.assertFalse(db)
        db.transact(lambda transaction: save(transaction.view("shelf")))
        self.assertEqual(dict(shelve.Shelf(db.view("shelf"))), {"order": [1]})

    def test_writes_that_are_dropped_warn(self):
        db = self.new_store()
        for begin in db.batch, db.transaction, db.ingest:
            with self.assertWarnsRegex(ResourceWarning, "never committed"):
                begin()["a"] = ""
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                begin()
                for end in "commit", "rollback", "close":
                    writes = begin()
                    writes["a"] = ""
                    getattr(writes, end)()
                    del writes
                db.transact(lambda transaction: transaction.put("a", ""))
            self.assertEqual(caught, [])

    def test_a_cycle_through_a_store_is_collected(self):
        for make in iter, petal.Store.snapshot, lambda db: iter(db.snapshot()), lambda db: db.view("v"):
            db = petal.open(self.folder / "db", create=True)
            db.kept = make(db)
            gone = weakref.ref(db)
            del db
            gc.collect()
            self.assertIsNone(gone())
            petal.open(self.folder / "db").close()


class Transact(StoreTest):
    def test_a_function_that_has_not_run_is_refused(self):
        db = self.new_store()

        async def coroutine(transaction):
            transaction["a"] = ""

        def generator(transaction):
            yield transaction.put("a", "")

        async def both(transaction):
            yield transaction.put("a", "")

        for function in coroutine, generator, both, lambda t: t.put("b", "") and coroutine(t):
            self.assertRaisesRegex(TypeError, "nothing was written", db.transact, function)
        self.assertFalse(db)

    def test_the_function_may_roll_back_but_not_commit(self):
        db = self.new_store()
        self.assertEqual(db.transact(lambda t: (t.put("a", ""), t.rollback())), (True, None))
        self.assertRaisesRegex(
            petal.InvalidError, "leave commit", db.transact, lambda t: (t.put("a", ""), t.commit())
        )
        self.assertRaises(ZeroDivisionError, db.transact, lambda t: t.put("a", "") / 0)
        self.assertFalse(db)

    def test_what_outlives_the_function_is_closed(self):
        db = self.new_store()
        transaction, keys, view = db.transact(lambda t: (t, iter(t), t.view("v")))
        for call in lambda: transaction.get("a"), lambda: next(keys), lambda: view.get("a"):
            self.assertRaises(petal.ClosedError, call)

    def test_a_close_from_within_takes_effect_at_the_end(self):
        db = self.new_store()
        with self.assertRaises(petal.ClosedError):
            db.transact(lambda outer: (outer.put("a", ""), db.transact(lambda inner: db.close())))
        with petal.open(db.path) as again:
            self.assertFalse(again)

    def test_one_that_has_lost_twice_goes_first(self):
        db = self.new_store()
        rivals = []

        def slow(transaction):
            """Give a rival time to commit first, as it does unless it is made to wait."""
            self.assertLess(len(rivals), 3)
            transaction["copy"] = transaction.get("n", "0")
            rivals.append(threading.Thread(target=db.transact, args=(lambda rival: rival.add("n"),)))
            rivals[-1].start()
            rivals[-1].join(0.1 if len(rivals) == 3 else None)

        db.transact(slow)
        rivals[-1].join()
        self.assertEqual(dict(db), {b"copy": b"2", b"n": b"3"})
