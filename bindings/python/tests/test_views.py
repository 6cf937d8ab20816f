"""Typed views."""

import json
import os
import pickle
import random
import time

from support import StoreTest

import petal


def text(rng):
    return "".join(rng.choices("\0\1aé", k=rng.choice([0, 1, 1, 2, 2, 3]))) * rng.choice([1] * 20 + [200])


KEYS = {
    str: text,
    bytes: lambda rng: bytes(rng.choices(b"\0\1a\xff", k=rng.randrange(4))),
    int: lambda rng: rng.choice([1, -1, 2**56, -(2**56)]) * rng.randrange(10),
    tuple: lambda rng: (text(rng).encode(), rng.randrange(3), 0.5)[: rng.randrange(4)],
}
VALUES = {
    str: text,
    bytes: KEYS[bytes],
    int: KEYS[int],
    json: lambda rng: rng.choice([None, {"a": [text(rng)]}, 0]),
}


def has_prefix(key, prefix):
    return key == prefix if isinstance(key, int) else key[: len(prefix)] == prefix


class Model(StoreTest):
    def write(self, rng, view, model, new_key, new_value):
        key, value, roll = new_key(rng), new_value(rng), rng.randrange(40)
        gone = []
        if roll < 30:
            view[key] = model[key] = value
        elif roll < 34:
            view.put_many([(key, value)])
            model[key] = value
        elif roll < 38:
            view.delete(key)
            gone = [key]
        elif roll == 38:
            low, high = sorted([key, new_key(rng)])
            start, stop = rng.choice([(low, high), (None, high), (low, None)])
            view.delete_range(start, stop)
            gone = [k for k in model if (start is None or start <= k) and (stop is None or k < stop)]
        elif key:
            view.delete_prefix(key)
            gone = [each for each in model if has_prefix(each, key)]
        for each in gone:
            model.pop(each, None)

    def read(self, rng, view, model, new_key):
        keys = [new_key(rng) for _ in range(5)]
        self.assertEqual(view.get_many(keys, ...), [model.get(key, ...) for key in keys])
        for key in keys:
            self.assertEqual((key in view, view.get(key, ...)), (key in model, model.get(key, ...)))
            self.assertTrue(view.may_contain(key) or key not in model)
        start, stop, prefix = (rng.choice([None, None, key]) for key in keys[:3])
        reverse = rng.random() < 0.5
        expected = [
            (key, model[key])
            for key in sorted(model, reverse=reverse)
            if (prefix is None or has_prefix(key, prefix))
            and (start is None or start <= key)
            and (stop is None or key < stop)
        ]
        self.assertEqual(list(view.scan(start, stop, prefix=prefix, reverse=reverse)), expected)
        self.assertEqual((len(view), list(view), dict(view)), (len(model), sorted(model), model))

    def test_neighbouring_views_against_dicts(self):
        rng = random.Random(1)
        db = self.new_store(memtable_size=16384, no_threads=True)
        names = [prefix + suffix for prefix in ("", "a", "a\0", "a\1") for suffix in ("", "b", "\0c", "bb")]
        kinds = [{"keys": keys, "values": values} for keys in KEYS for values in VALUES]
        models = {name: {} for name in names}
        for _ in range(2000 if os.environ.get("PETAL_LONG") else 20):
            for name, kind in zip(names, kinds, strict=True):
                view, model = db.view(name, **kind), models[name]
                new_key, new_value = KEYS[kind["keys"]], VALUES[kind["values"]]
                before, snapshot = dict(model), db.snapshot()
                for begin in db.batch, db.transaction:
                    with begin() as writes:
                        self.write(rng, writes.view(name, **kind), model, new_key, new_value)
                self.write(rng, view, model, new_key, new_value)
                key, value = new_key(rng), new_value(rng)
                self.assertEqual(view.setdefault(key, value), model.setdefault(key, value))
                key = new_key(rng)
                self.assertEqual(view.pop(key, ...), model.pop(key, ...))
                self.read(rng, view, model, new_key)
                self.read(rng, snapshot.view(name, **kind), before, new_key)


class Calls(StoreTest):
    def test_its_keys_are_tuples_of_the_store(self):
        db = self.new_store()
        db.view("users", keys=str, values=json)["ann"] = {"age": 41}
        db.view("pairs", keys=tuple, values=int)["ann", 2] = 3
        self.assertEqual(db, {("users", "ann"): '{"age": 41}', ("pairs", "ann", 2): "3"})

    def test_errors_name_the_key_as_it_was_given(self):
        view = self.new_store().view("v", keys=str)
        for call in view.__getitem__, view.__delitem__, view.pop, view.expires_at:
            with self.assertRaises(petal.KeyNotFoundError) as caught:
                call("pear")
            self.assertEqual(caught.exception.args, ("pear",))

    def test_other_types_are_refused(self):
        db = self.new_store()
        for keys, key in (
            (str, b"a"),
            (str, 1),
            (bytes, 1),
            (bytes, ("a",)),
            (int, 1.0),
            (int, "1"),
            (tuple, "a"),
        ):
            view = db.view("v", keys=keys)
            self.assertRaises(TypeError, view.get, key)
            self.assertRaises(TypeError, view.put, key, b"")
        for values, value in (str, b"a"), (bytes, 1), (int, 1.5), (int, "1"), (json, {1}):
            self.assertRaises(TypeError, db.view("v", values=values).put, "k", value)
        self.assertRaises(TypeError, db.view, 1)
        self.assertRaises(TypeError, db.view, "v", keys=float)
        self.assertRaises(TypeError, db.view, "v", values=dict)
        self.assertRaises(TypeError, db.view("v", values=pickle).add, "n")
        self.assertRaises(TypeError, db.view("v", keys=str).get_many, "one key")
        self.assertRaises(TypeError, db.view("v", keys=str, values=str).put_many, ["kv"])
        self.assertRaises(petal.InvalidError, db.view("v", keys=str).delete_prefix, "")
        self.assertFalse(db)

    def test_what_another_type_stored_is_not_misread_or_lost(self):
        db = self.new_store()
        db.view("v")[b"\xff"] = pickle.dumps(print)
        for keys in str, int:
            self.assertRaisesRegex(
                petal.InvalidError, "the view 'v' has keys=", list, db.view("v", keys=keys)
            )
        self.assertRaises(ValueError, db.view("v", values=json).pop, b"\xff")
        self.assertEqual(db.view("v")[b"\xff"], pickle.dumps(print))

    def test_counters_conditions_and_expiry(self):
        db = self.new_store()
        hits = db.view("hits", keys=str, values=int)
        self.assertEqual([hits.add("a", ttl=100), hits.add("a", 5), hits["a"]], [1, 6, 6])
        self.assertGreater(hits.expires_at("a"), time.time())
        self.assertEqual(hits.put_many({"a": 0, "b": 7}, if_absent=True), [False, True])
        self.assertFalse(hits.put("b", 0, if_absent=True))
        with self.assertRaises(petal.ConflictError), db.batch() as batch:
            batch.view("hits", keys=str, values=int).expect("b", 8)
        with db.batch() as batch:
            pending = batch.view("hits", keys=str, values=int)
            pending.expect("b", 7)
            pending.add("b")
            del pending["a"]
        self.assertEqual(hits.popitem(), ("b", 8))

    def test_seek_and_clear_stay_within_it(self):
        db = self.new_store()
        for name in "abc":
            db.view(name, keys=int).update({1: "", 3: "", 5: ""})
        view = db.view("b", keys=int)
        with view.scan_keys(reverse=True) as keys:
            keys.seek(4)
            self.assertEqual(list(keys), [3, 1])
        self.assertRaises(petal.ClosedError, next, keys)
        view.clear()
        self.assertEqual((bool(view), len(db)), (False, 6))
