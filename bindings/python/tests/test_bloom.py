"""The five standalone filters."""

import copy
import itertools
import pickle
import unittest

import petal

KINDS = ("classic", "blocked", "counting", "deletable", "scalable")
PRESENT = [f"in {i}" for i in range(2000)]
ABSENT = [f"out {i}" for i in range(10_000)]


class Filters(unittest.TestCase):
    def test_each_kind_keeps_its_items_and_its_rate(self):
        for kind in KINDS:
            with self.subTest(kind):
                bloom = petal.Bloom(100 if kind == "scalable" else 2001, 0.01, kind=kind, seed=7)
                self.assertEqual([bloom.add(("one", 1)), bloom.add(("one", 1))], [True, False])
                bloom.update(iter(PRESENT))
                self.assertEqual(bloom.contains_many(PRESENT), [True] * 2000)
                answers = bloom.contains_many(ABSENT)
                self.assertEqual(answers, [item in bloom for item in ABSENT])
                self.assertLess(sum(answers), 160)
                info = bloom.info()
                self.assertEqual((info.kind, info.seed, info.stages > 1), (kind, 7, kind == "scalable"))
                copies = [bloom.copy(), copy.deepcopy(bloom), pickle.loads(pickle.dumps(bloom))]
                saved = bloom.to_bytes()
                bloom.clear()
                self.assertNotIn(PRESENT[0], bloom)
                self.assertEqual([each.to_bytes() for each in copies], [saved] * 3)
                self.assertRaises(petal.CorruptionError, petal.Bloom.from_bytes, saved[:-1])

    def test_remove(self):
        for kind in "counting", "deletable":
            bloom = petal.Bloom(100, kind=kind)
            bloom.update(["a", "b"])
            self.assertTrue(bloom.remove("a"))
            self.assertEqual(bloom.contains_many(["a", "b"]), [False, True])
        self.assertRaises(petal.Error, petal.Bloom(100).remove, "a")

    def test_what_an_iterator_gave_before_it_raised_is_in(self):
        for error, last in (ZeroDivisionError, (1 / 0 for _ in "x")), (TypeError, [None]):
            bloom = petal.Bloom(10_000)
            self.assertRaises(error, bloom.update, itertools.chain(PRESENT, last))
            self.assertEqual(bloom.contains_many(PRESENT), [True] * len(PRESENT))

    def test_union(self):
        left, right = petal.Bloom(100), petal.Bloom(100)
        left.add("a")
        right.add("b")
        self.assertEqual((left | right).contains_many(["a", "b"]), [True, True])
        self.assertNotIn("b", left)
        self.assertRaises(petal.InvalidError, left.merge, petal.Bloom(5000))

    def test_bad_options(self):
        for options in {"error_rate": 0}, {"error_rate": 2}, {"kind": "cuckoo"}, {"seed": -1}:
            self.assertRaises(petal.InvalidError, petal.Bloom, 100, **options)
        self.assertRaises(petal.InvalidError, petal.Bloom)
