"""Misuse gives an exception at most. Each program runs in its own process, so that a crash is a failure."""

from support import SANITIZED, StoreTest, needs_posix

import petal

PRELUDE = """
            import gc, os, petal, signal, sys, threading

            def raises(error, call, *arguments):
                try:
                    call(*arguments)
                except error:
                    return
                raise AssertionError(f"{call} did not raise {error}")

            db = petal.open("db", create=True)
            db.update((b"%04d" % i, b"v") for i in range(1000))
"""


class Misuse(StoreTest):
    def check(self, program):
        self.assertEqual(self.run_python(PRELUDE + program + "\n            print('done')"), "done\n")

    def test_use_after_close(self):
        self.check("""
            snapshot, transaction, batch, ingest = db.snapshot(), db.transaction(), db.batch(), db.ingest()
            iterators = [iter(db), iter(snapshot), iter(transaction)]
            for each in iterators * 2:
                next(each)
            db.close()
            db.close()
            for each in iterators:
                raises(petal.ClosedError, next, each)
                raises(petal.ClosedError, each.seek, "a")
            for each in db, snapshot, transaction:
                for call in each.get, each.scan, each.__contains__:
                    raises(petal.ClosedError, call, "a")
                raises(petal.ClosedError, each.get_many, [])
            for each in db, transaction, batch, ingest:
                raises(petal.ClosedError, each.put, "a", "")
            for call in db.stats, db.flush, db.snapshot, transaction.commit, batch.commit, ingest.commit:
                raises(petal.ClosedError, call)
            with petal.open("db") as db:
                assert len(db) == 1000
        """)

    def test_writes_do_not_vanish_in_silence(self):
        db = self.new_store()
        with self.assertRaisesRegex(petal.ClosedError, "the store is closed"), db.batch() as batch:
            batch["a"] = ""
            db.close()

    def test_an_iterator_keeps_its_store_open(self):
        self.check("""
            keys = iter(db.snapshot())
            del db
            gc.collect()
            assert len(list(keys)) == 1000
            del keys
            petal.open("db").close()
        """)

    def test_exit_in_the_middle_of_scans_and_writes(self):
        self.check("""
            import warnings

            warnings.filterwarnings("ignore", "a petal.* was never committed")
            keys, transaction, ingest = iter(db), db.transaction(), db.ingest()
            next(keys)
            transaction["uncommitted"] = ingest["uncommitted"] = ""
            started = threading.Barrier(5)

            def forever(work):
                started.wait()
                while True:
                    work()

            works = lambda: list(db.items()), lambda: db.add("n"), lambda: list(transaction)
            for work in *works, lambda: db.transact(lambda own: [own.add("m"), *own]):
                threading.Thread(target=forever, args=(work,), daemon=True).start()
            started.wait()
            db["last"] = ""
        """)
        with petal.open(self.folder / "db") as db:
            self.assertEqual(db.get_many(["last", "uncommitted"]), [b"", None])

    @needs_posix
    def test_a_forked_child_leaves_the_parent_alone(self):
        self.check(f"""
            db.close()
            db = petal.open("db", no_threads={SANITIZED})
            reader = petal.open("db", read_only=True)
            keys, ingest = iter(reader), db.ingest()
            next(keys)
            ingest["ingested"] = ""
            if (child := os.fork()) == 0:
                raises(petal.ClosedError, db.get, "0001")
                raises(petal.ClosedError, next, keys)
                if os.path.isdir("/proc/self/fd"):
                    files = [os.path.realpath("/proc/self/fd/" + n) for n in os.listdir("/proc/self/fd")]
                    assert not [file for file in files if file.startswith(os.path.realpath("db"))], files
                db.close()
                with petal.open("db", read_only=True) as own:
                    assert len(own) == 1000
                sys.exit()
            assert os.waitpid(child, 0)[1] == 0
            raises(petal.BusyError, petal.open, "db")
            db.clear()
            db.compact()
            ingest.commit()
            assert (len(list(keys)), len(reader), list(db)) == (999, 1000, [b"ingested"])
        """)

    def test_arguments_that_close_the_store(self):
        self.check("""
            class Closing:
                def __bool__(self):
                    db.close()
                    return True

                def __index__(self):
                    return int(bool(self))

                def __iter__(self):
                    yield from [b"0001"] * 300
                    db.close()
                    yield b"0002"

            for call in (
                lambda: db.put("a", "", sync=Closing()),
                lambda: db.add("a", Closing()),
                lambda: db.put_many((key, "") for key in Closing()),
                lambda: db.get((Closing(),)),
                lambda: db.scan(reverse=Closing()),
                lambda: db.get_many(Closing()),
                lambda: db.transaction(read_only=Closing()),
                lambda: db.transact(lambda transaction: db.close()),
            ):
                raises(petal.ClosedError, call)
                db = petal.open("db")
        """)

    def test_a_finalizer_that_closes_the_store(self):
        self.check("""
            class Garbage:
                def __del__(self):
                    db.close()

            def read_forever():
                while True:
                    kept.append((list(db.scan(prefix="000")), db.explain("a"), db.get_many(["a"])))

            for threshold in range(1, 30, 3):
                gc.collect()
                garbage, kept = Garbage(), []
                garbage.cycle = garbage
                del garbage
                gc.set_threshold(threshold)
                raises(petal.ClosedError, read_forever)
                gc.set_threshold(700)
                db = petal.open("db", read_only=True)
        """)

    def test_buffers_that_change_during_a_call(self):
        self.check("""
            def keys():
                key = bytearray(b"0001")
                yield key
                key[:] = bytes(1 << 20)
                yield b"absent"

            assert db.get_many(keys()) == [b"v", None]
            bound = bytearray(b"0002")
            scan = db.scan_keys(stop=bound)
            bound.clear()
            assert list(scan) == [b"0000", b"0001"]
        """)

    def test_objects_of_the_wrong_kind(self):
        self.check("""
            raises(petal.ClosedError, petal.Snapshot().get, "a")
            raises(TypeError, petal.Iterator)
            raises(TypeError, object.__new__, petal.Bloom)
            raises(TypeError, petal.Bloom(10).merge, db)
            raises(TypeError, petal._native.flush, db.batch())
            raises(TypeError, petal._native.snapshot, int, db)
            raises(TypeError, next, petal._native.snapshot(petal.Iterator, db))
            raises(TypeError, petal._native.transact, int, db, print, False)
            raises(TypeError, petal._native.put_many, db.batch(), [], False, None, None, False)
            raises(TypeError, petal._native.ViewReader)
            raises(TypeError, petal._native.ViewReader(db, id, id, None, b"", b"").get, "a")
            raises(TypeError, db.batch().view("v").get, "a")
            snapshot = petal._native.snapshot(petal.Transaction, db)
            raises(TypeError, snapshot.put, "a", "")
        """)

    @needs_posix
    def test_ctrl_c_interrupts_loops(self):
        # The keys never end and no bytecode runs, so only the extension can notice the signal.
        self.check("""
            import itertools

            signal.signal(signal.SIGALRM, signal.default_int_handler)

            def interrupted(call):
                signal.setitimer(signal.ITIMER_REAL, 0.02)
                call(itertools.repeat(b"absent"))

            for call in db.get_many, petal.Bloom(10).update, petal.Bloom(10).contains_many:
                raises(KeyboardInterrupt, interrupted, call)
            raises(KeyboardInterrupt, interrupted, lambda keys: db.put_many(zip(keys, keys)))
        """)
