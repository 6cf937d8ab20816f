"""gunicorn with four workers, on loopback."""

import contextlib
import http.client
import json
import os
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from support import CHILD_ENVIRONMENT, StoreTest, manual_program

import petal

# A client whose worker was killed asks again, so "once" needs the request's name. "tries" counts every one.
COUNTING_APP = """
import json, os, petal

db = petal.open("app.db", create=True, shared=True, memtable_size=16384)

def application(environ, start_response):
    def count(transaction):
        if transaction.put(("request", environ["PATH_INFO"]), "", if_absent=True):
            transaction.add("requests")

    tries = db.add("tries")
    db.transact(count)
    body = json.dumps([os.getpid(), tries]).encode()
    start_response("200 OK", [("Content-Length", str(len(body)))])
    return [body]
"""


class Gunicorn(StoreTest):
    def start(self, program, *flags):
        (self.folder / "app.py").write_text(program)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
            flags += ("--workers=4", f"--bind=fd://{listener.fileno()}", "--no-control-socket")
            self.server = subprocess.Popen(
                [sys.executable, "-m", "gunicorn", *flags, "--log-file=log", "app:application"],
                cwd=self.folder,
                env=CHILD_ENVIRONMENT,
                pass_fds=[listener.fileno()],
            )
        self.addCleanup(self.stop)

    def stop(self):
        self.server.terminate()
        self.assertEqual(self.server.wait(120), 0)
        self.assertNotIn("Traceback", (self.folder / "log").read_text())

    def get(self, path, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            connection.request("GET", path, headers=headers)
            response = connection.getresponse()
            return response, response.read()
        finally:
            connection.close()

    def test_the_recipe(self):
        self.start(manual_program("app.py"), "--preload")
        first, _ = self.get("/", Cookie="session=forged")
        cookie = first.getheader("Set-Cookie").split(";")[0]
        self.assertNotEqual(cookie, "session=forged")
        with ThreadPoolExecutor(8) as pool:
            answers = list(pool.map(lambda _: self.get("/", Cookie=cookie), range(129)))
        self.assertEqual(sorted(response.status for response, _ in answers), [200] * 99 + [429] * 30)
        visits = [json.loads(body)["visits"] for response, body in answers if response.status == 200]
        self.assertEqual(sorted(visits), list(range(2, 101)))

    def count_through_trouble(self, *flags):
        self.start(COUNTING_APP, *flags)
        requests = 20_000 if os.environ.get("PETAL_LONG") else 1200
        failures, killed, lock = [], set(), threading.Lock()

        def ask(number):
            while True:
                try:
                    worker, tries = json.loads(self.get(f"/{number}")[1])
                    break
                except (ConnectionResetError, BrokenPipeError, http.client.HTTPException):
                    failures.append(number)
                    self.assertLess(len(failures), requests)
            with lock:
                if number % 400 == 399:
                    self.server.send_signal(signal.SIGHUP)
                elif number % 400 in (100, 200) and worker not in killed:
                    killed.add(worker)
                    with contextlib.suppress(ProcessLookupError):  # A reload has just ended it.
                        os.kill(worker, signal.SIGKILL)
            return worker, tries

        with ThreadPoolExecutor(8) as pool:
            workers, tries = zip(*pool.map(ask, range(requests)), strict=True)
        self.stop()
        self.assertGreater(len(set(workers)), 4)
        self.assertTrue(killed)
        self.assertEqual(len(set(tries)), requests)
        with petal.open(self.folder / "app.db") as db:
            self.assertEqual((int(db["requests"]), len(db.view("request"))), (requests, requests))
            self.assertLessEqual(int(db["tries"]), requests + len(failures))
        self.assertEqual(petal.verify(self.folder / "app.db"), [])

    def test_each_request_counts_once_through_reloads_and_kills(self):
        self.count_through_trouble()

    def test_the_same_with_a_store_that_was_opened_before_the_fork(self):
        self.count_through_trouble("--preload")
