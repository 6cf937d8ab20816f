"""NumPy's numbers and arrays, all of which export their raw bytes."""

import numpy as np
from support import StoreTest

import petal


class NumPy(StoreTest):
    def test_a_number_in_a_key_is_that_number(self):
        numbers = [kind(7) for kind in (np.int8, np.uint8, np.int32, np.int64, np.uint64)]
        numbers += [np.int64(-(2**63)), np.uint64(2**64 - 1), np.str_("a"), np.bytes_(b"a")]
        numbers += [kind(0.1) for kind in (np.float16, np.float32, np.float64)]
        for number in numbers:
            self.assertEqual(petal.pack(("k", number)), petal.pack(("k", number.item())), repr(number))
        db = self.new_store()
        view = db.view("v", keys=int, values=int)
        for number in np.arange(300):
            view.put(number, number, ttl=np.int64(100))
        self.assertEqual(view, {n: n for n in range(300)})
        self.assertEqual(db.keys() - {("v", n) for n in np.arange(300)}, set())

    def test_the_rest_is_refused_as_a_key(self):
        db = self.new_store()
        scalars = [
            np.True_,
            np.datetime64("2027-01-01"),
            np.timedelta64(1, "s"),
            np.complex64(1),
            np.array(7),
        ]
        arrays = [np.arange(3), np.zeros(3, bool), np.array(["a"]), np.array([b"ab"]), np.array([None])]
        for each in *scalars, *arrays, np.longdouble(0.1):
            for key in each, (each,):
                self.assertRaises(TypeError, db.put, key, "")
        for key in np.int64(7), np.uint8(7), np.float32(7):
            self.assertRaises(TypeError, db.put, key, "")
        self.assertRaises(TypeError, petal.Bloom(10).update, np.arange(3))
        self.assertFalse(db)
        db[np.frombuffer(b"abc", np.uint8)] = ""
        self.assertEqual(list(db), [b"abc"])

    def test_an_array_is_a_value_and_a_number_is_not(self):
        db = self.new_store()
        for array in np.arange(6, dtype=np.float32).reshape(2, 3).T, np.zeros(2, [("Odd", "i4")]):
            db["k"] = array
            self.assertEqual(db["k"], array.tobytes())
        for value in np.int64(7), np.float64(7), np.array([None]), np.zeros(2, [("a", "O")]):
            self.assertRaises(TypeError, db.put, "k", value)
