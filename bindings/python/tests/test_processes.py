"""Forks and pickles."""

import json
import os
import pickle
import signal
import subprocess
import sys
import textwrap

from support import CHILD_ENVIRONMENT, SANITIZED, StoreTest, needs_posix

import petal

PRELUDE = f"""
            import os, petal, sys, threading

            def in_child(function):
                if (child := os.fork()) == 0:
                    function()
                    sys.exit()
                assert os.waitpid(child, 0)[1] == 0

            def is_closed(call, *arguments):
                try:
                    call(*arguments)
                except petal.ClosedError:
                    return True

            db = petal.open("db", create=True, shared=True, cache_size=12345, no_threads={SANITIZED})
            hits = db.view("hits", keys=str, values=int)
"""


class Forks(StoreTest):
    @needs_posix
    def test_a_shared_store_goes_on_in_children_and_theirs(self):
        output = self.run_python(f"""{PRELUDE}
            snapshot, keys, batch = db.snapshot(), iter(db), db.batch()
            batch["parent's"] = ""

            def child():
                os.chdir("/")
                assert not db.closed and hits.may_contain("absent") and threading.active_count() == 1
                threads = [threading.Thread(target=hits.add, args=("n",)) for _ in range(4)]
                [thread.start() for thread in threads]
                [thread.join() for thread in threads]
                assert db.options["cache_size"] == 12345
                assert is_closed(snapshot.get, "a") and is_closed(next, keys) and is_closed(batch.commit)
                in_child(lambda: db.transact(lambda own: own.add(("hits", "n"))))

            in_child(child)
            in_child(lambda: db.close() or is_closed(db.get, "a") or sys.exit(1))
            batch.commit()
            print(hits["n"], len(db), len(snapshot))
        """)
        self.assertEqual(output, "5 2 0\n")

    @needs_posix
    def test_a_child_does_not_make_a_deleted_store_again(self):
        self.run_python(f"""{PRELUDE}
            import shutil, unittest

            def child():
                shutil.move("db", "moved")
                unittest.TestCase().assertRaises(petal.StoreNotFoundError, db.get, "a")
                shutil.move("moved", "db")
                db["a"] = "1"

            in_child(child)
            assert db["a"] == b"1"
        """)

    @needs_posix
    def test_a_fork_within_transact_commits_once(self):
        output = self.run_python(f"""{PRELUDE}
            attempts, parent = [], os.getpid()

            def function(transaction):
                attempts.append(transaction.add("n"))
                if len(attempts) < 3:  # Losing twice gives it a turn, which the child must leave alone.
                    db.add("n")
                elif child := os.fork():
                    assert os.waitpid(child, 0)[1] == 0

            if is_closed(db.transact, function):
                assert os.getpid() != parent
                db.add("children")
            else:
                print(db["n"], db["children"])
        """)
        self.assertEqual(output, "b'3' b'1'\n")

    @needs_posix
    def test_a_worker_that_outlives_its_parent_holds_no_lock(self):
        program = f"""
            import os, petal, sys
            db = petal.open("db", create=True, no_threads={SANITIZED})
            if os.fork() == 0:
                print("forked", flush=True)
            sys.stdin.read()
        """
        with subprocess.Popen(
            [sys.executable, "-W", "ignore", "-c", textwrap.dedent(program)],
            cwd=self.folder,
            env=CHILD_ENVIRONMENT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        ) as parent:
            self.assertEqual(parent.stdout.readline(), b"forked\n")
            parent.send_signal(signal.SIGTERM)
            parent.wait()
            petal.open(self.folder / "db").close()
            parent.communicate(timeout=300)

    def test_pools_of_each_kind(self):
        (self.folder / "pools.py").write_text(
            textwrap.dedent(f"""
            import multiprocessing, petal

            if __name__ == "__main__":
                with petal.open("db", create=True, shared=True, no_threads={SANITIZED}) as db:
                    for method in multiprocessing.get_all_start_methods():
                        with multiprocessing.get_context(method).Pool(2) as pool:
                            sums = pool.map(db.view(method, keys=str, values=int).add, ["n"] * 40)
                        assert sorted(sums) == list(range(1, 41))
                    print(len(db) == len(multiprocessing.get_all_start_methods()))
            """)
        )
        self.assertEqual(self.run_interpreter("pools.py"), "True\n")


class Pickles(StoreTest):
    def test_a_shared_store_is_its_path_and_options(self):
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        with petal.open("db", create=True, shared=True, timeout=2, block_size=512) as db:
            db.view("users", keys=str, values=json)["ann"] = [1]
            pickled = pickle.dumps([db, db.view("users", keys=str, values=json)])
        petal.open("db", block_size=1024).close()
        os.chdir("/")
        again, users = pickle.loads(pickled)
        with again:
            self.assertEqual([again.options[name] for name in ("timeout", "block_size")], [2, 1024])
            self.assertEqual(dict(users), {"ann": [1]})
        self.assertRaises(petal.ClosedError, users.get, "ann")

    def test_nothing_else_is(self):
        plain, shared = self.new_store(), self.new_store(shared=True)
        for each in plain, plain.view("v"), shared.snapshot(), shared.batch():
            self.assertRaisesRegex(TypeError, "shared=True", pickle.dumps, each)
