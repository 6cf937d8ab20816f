"""Each method that Mapping and its views bring along, with every form of key, against a dict."""

import itertools
import json
import operator

from support import StoreTest

import petal

COMPARISONS = (operator.eq, operator.ne, operator.le, operator.lt, operator.ge, operator.gt)
OPERATIONS = (operator.and_, operator.or_, operator.sub, operator.xor)
SUBSETS = [list(each) for size in range(4) for each in itertools.combinations("abé", size)]

# Each gives a key's or a value's form from its text.
FORMS = {
    "str": str,
    "bytes": str.encode,
    "memoryview": lambda text: memoryview(text.encode()),
    "tuple": lambda text: (text, 1),
}


def stored(element):
    if isinstance(element, tuple):
        return petal.pack(element)
    return element.encode() if isinstance(element, str) else bytes(element)


def stored_item(item):
    return stored(item[0]), stored(item[1])


class AgainstDict(StoreTest):
    def each_case(self):
        """Give a mapping, a dict of what it holds, and another dict in some form of the keys."""
        db = self.new_store()
        for (name, form), ours in itertools.product(FORMS.items(), SUBSETS):
            value = str if name == "tuple" else form
            db.clear()
            db.update((form(key), "v") for key in ours)
            model = {stored(form(key)): b"v" for key in ours}
            for mapping, theirs in itertools.product((db, db.snapshot(), db.transaction()), SUBSETS):
                yield mapping, model, {form(key): value("w" if key == "b" else "v") for key in theirs}

    def compare_sets(self, view, model, other, convert):
        converted = set(map(convert, other))
        for call in COMPARISONS:
            self.assertEqual(call(view, other), call(model, converted), (call, model, other))
            self.assertEqual(call(other, view), call(converted, model), (call, other, model))
        for call in OPERATIONS:
            self.assertEqual(call(view, other), call(model, converted), (call, model, other))
            self.assertEqual(call(view, iter(other)), call(model, converted))
        for call in operator.or_, operator.xor:
            self.assertEqual(call(other, view), call(converted, model))
        for call in operator.and_, operator.sub:
            self.assertEqual(call(other, view), {e for e in other if convert(e) in call(converted, model)})
        self.assertEqual(view.isdisjoint(other), model.isdisjoint(converted))
        self.assertEqual((len(view), bool(view)), (len(model), bool(model)))
        self.assertEqual(list(reversed(view)), sorted(model, reverse=True))

    def test_keys(self):
        for mapping, model, other in self.each_case():
            self.compare_sets(mapping.keys(), model.keys(), set(other), stored)

    def test_items(self):
        for mapping, model, other in self.each_case():
            self.compare_sets(mapping.items(), model.items(), set(other.items()), stored_item)

    def test_equality_and_values(self):
        for mapping, model, other in self.each_case():
            converted = dict(map(stored_item, other.items()))
            self.assertEqual((mapping == other, other != mapping), (model == converted, model != converted))
            for value in other.values():
                self.assertEqual(value in mapping.values(), stored(value) in model.values())

    def test_a_difference_keeps_what_it_is_told_to(self):
        db = self.new_store()
        db.update(a="", b="", c="", d="")
        for key in db.keys() - ["a", b"b", bytearray(b"c")]:
            del db[key]
        self.assertEqual(list(db), [b"a", b"b", b"c"])

    def test_what_could_not_be_stored_is_not_there(self):
        db = self.new_store()
        db["a"] = "1"
        strangers = {5, None, "\ud800", (2**70,), ("a", 1), ("a", "1", "2")}
        for view, own in (db.keys(), b"a"), (db.items(), (b"a", b"1")):
            self.assertEqual((view & strangers, view - strangers), (set(), {own}))
            self.assertEqual(strangers - view, strangers)
            self.assertNotEqual(view, {5})
        self.assertNotIn(1, db.values())
        self.assertNotEqual(db, {"a": 1})
        self.assertNotEqual(db, [b"a"])

    def test_the_calls_that_change_it(self):
        db = self.new_store()
        for form in *FORMS.values(), lambda text: bytearray(text.encode()):
            self.assertEqual((db.setdefault(form("a"), "1"), db.setdefault(form("a"), "2")), (b"1", b"1"))
            db.update([(form("b"), bytearray(b"3"))])
            self.assertEqual(list(reversed(db.values())), [b"3", b"1"])
            self.assertEqual((db.pop(form("b")), db.pop(form("b"), ...)), (b"3", ...))
            self.assertEqual(db.popitem(), (stored(form("a")), b"1"))
            self.assertRaises(KeyError, db.popitem)

    def test_a_handle_equals_no_other(self):
        db = self.new_store()
        handles = [self.new_store(), db.snapshot(), db.transaction(), db.view("a"), db.view("b"), db]
        self.assertEqual([handles.index(each) for each in handles], list(range(len(handles))))
        self.assertEqual(handles, [{}] * len(handles))

    def test_a_view_whose_values_have_no_hash(self):
        view = self.new_store().view("v", keys=str, values=json)
        model = {"a": {"x": 1, "y": None}, "b": None}
        view.update(model)
        self.assertEqual(view, {"b": None, "a": {"y": None, "x": 1}})
        self.assertNotEqual(view, {"a": model["a"], "c": None})
        self.assertLess(view.items(), {**model, "c": []}.items())
        self.assertEqual(view.keys() - {"a"}, {"b"})
        self.assertIn(None, view.values())
