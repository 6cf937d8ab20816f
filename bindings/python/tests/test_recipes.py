"""The manual's recipes that need only the standard library. Those for gunicorn and Scrapy are in clients/."""

import unittest

from support import SANITIZED, StoreTest, manual_program

import petal


class Recipes(StoreTest):
    @unittest.skipIf(SANITIZED, "it forks a store that has threads")
    def test_the_memo(self):
        (self.folder / "memo.py").write_text(manual_program("memo.py"))
        self.assertEqual(self.run_interpreter("memo.py"), "[1, 2, 3, 4, 6, 12]\n")
        with petal.open(self.folder / "memo.db") as db:
            self.assertEqual(len(db), 1000)
            db["divisors", 12] = '"remembered"'
        self.assertEqual(self.run_interpreter("memo.py"), "remembered\n")

    def test_asyncio_takes_a_thread_only_for_keys_that_may_be_there(self):
        with petal.open(self.folder / "blocked.db", create=True, filter_bits_per_key=24) as db:
            db.update((f"host{i}", "spam") for i in range(0, 200, 2))
        (self.folder / "lookup.py").write_text(manual_program("lookup.py"))
        output = self.run_python("""
            import asyncio, lookup
            from unittest import mock

            with mock.patch("asyncio.to_thread", wraps=asyncio.to_thread) as to_thread:
                values = [asyncio.run(lookup.get(f"host{i}")) for i in range(200)]
            print(values == [b"spam", None] * 100, to_thread.call_count)
        """)
        self.assertEqual(output, "True 100\n")
