"""Seeded random calls on a store and on a dict, which must agree."""

import os
import random

from support import StoreTest

import petal

OPTIONS = {"memtable_size": 16384, "block_size": 128, "no_threads": True}


def random_key(rng):
    return bytes(rng.choices(b"\0abc\xff", k=rng.randint(0, 4)))


class Model(StoreTest):
    def write(self, rng, target, model):
        key, value, roll = random_key(rng), rng.randbytes(rng.randrange(40)), rng.randrange(100)
        gone = []
        if roll < 85:
            target[key] = model[key] = value
        elif roll < 98:
            target.delete(key)
            gone = [key]
        elif roll == 98:
            start, stop = sorted([key, random_key(rng)])
            target.delete_range(start, stop)
            gone = [each for each in model if start <= each < stop]
        elif key:
            target.delete_prefix(key)
            gone = [each for each in model if each.startswith(key)]
        for each in gone:
            model.pop(each, None)

    def read_and_write(self, rng, target, model):
        key = random_key(rng)
        self.assertEqual(target.pop(key, None), model.pop(key, None))
        key = random_key(rng)
        self.assertEqual(target.put(key, b"new", if_absent=True), key not in model)
        self.assertEqual(target.setdefault(key, b"late"), model.setdefault(key, b"new"))

    def read(self, rng, source, model):
        keys = [random_key(rng) for _ in range(rng.choice([0, 1, 2, 5, 5, 5, 256, 300]))]
        self.assertEqual(source.get_many(iter(keys)), [model.get(key) for key in keys])
        for key in keys[:5]:
            self.assertEqual((key in source, source.get(key)), (key in model, model.get(key)))
        start, stop, prefix = (rng.choice([None, None, random_key(rng)]) for _ in range(3))
        reverse = rng.random() < 0.5
        expected = [
            (key, value)
            for key, value in sorted(model.items(), reverse=reverse)
            if key.startswith(prefix or b"") and key >= (start or b"") and (stop is None or key < stop)
        ]
        self.assertEqual(list(source.scan(start, stop, prefix=prefix, reverse=reverse)), expected)

    def run_round(self, rng, db, model):
        with db.snapshot() as snapshot:
            before, items = dict(model), iter(db.items())
            for _ in range(20):
                self.write(rng, db, model)
            self.read_and_write(rng, db, model)
            with db.batch() as batch:
                for _ in range(5):
                    self.write(rng, batch, model)
            with db.transaction() as transaction:
                for _ in range(5):
                    self.write(rng, transaction, model)
                self.read_and_write(rng, transaction, model)
                self.read(rng, transaction, model)
            if rng.random() < 0.05:
                db.compact(prefix=rng.choice([None, b"a"]))
            self.read(rng, db, model)
            self.read(rng, snapshot, before)
            self.assertEqual(list(items), sorted(before.items()))

    def test_against_dict(self):
        for seed in range(100 if os.environ.get("PETAL_LONG") else 2):
            rng, model = random.Random(seed), {}
            for _ in range(3):
                path = self.folder / f"{seed}.db"
                with self.subTest(seed=seed), petal.open(path, create=True, **OPTIONS) as db:
                    self.assertEqual((len(db), dict(db)), (len(model), model))
                    for _ in range(30):
                        self.run_round(rng, db, model)
