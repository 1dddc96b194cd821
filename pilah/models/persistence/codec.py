"""A model's parts as JSON, with the bulky ones set aside as members of an archive.

Numbers, short strings and None stand for themselves, and a tuple is a JSON array. Anything else is
an object whose "type" is a key of `pilah.models.catalog`, or "list", "dict", "array", "sums",
"lookup", "sparse", "shared", "weights" or "custom". A member is named by a hash of its content, so
equal content is stored once. Every value comes back exactly as it was.
"""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from functools import cache
from pkgutil import resolve_name
from typing import Any, cast

import numpy as np
from scipy import sparse

from pilah.errors import InputError
from pilah.models.catalog import ESTIMATORS, RECORDS
from pilah.models.encoders.stored import Weights
from pilah.models.persistence import custom
from pilah.models.predictors.conversion import plain_form
from pilah.records import Array, WordLists

SKOPS, PICKLE = ".skops", ".pickle"

_KEYS = {path: key for key, path in RECORDS.items()} | {e.path: k for k, e in ESTIMATORS.items()}
_LONG_TEXT = _LONG_ARRAY = 1_000
_NUMERIC = "biuf"
_class_at = cache(resolve_name)


class Encoder:
    """Turns values into JSON, and gathers in `members` the bytes that the JSON refers to."""

    def __init__(self) -> None:
        self.members: dict[str, bytes] = {}

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, str) and len(value) > _LONG_TEXT:
            return self._shared(value)
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, tuple):
            return [self.encode(item) for item in value]
        if isinstance(value, list):
            return {"type": "list", "items": self.encode(tuple(value))}
        if isinstance(value, dict):
            return {"type": "dict", "items": self.encode(tuple(value.items()))}
        if isinstance(value, np.ndarray) and value.dtype.kind in _NUMERIC:
            return self._coded(value) or self._array(value)
        if sparse.issparse(value) and value.format == "csr":
            parts = (value.data, value.indices, np.diff(value.indptr))
            return {"type": "sparse", "parts": self.encode(parts), "width": int(value.shape[1])}
        if isinstance(value, Weights):
            self.members[value.name] = value.content
            return {"type": "weights", "member": value.name}
        return self._object(value)

    def _object(self, value: Any) -> Any:
        value = plain_form(value) or value
        key = _KEYS.get(f"{type(value).__module__}:{type(value).__qualname__}")
        if key is None:
            data = custom.dumps(value)
            member = self._member(data, PICKLE if custom.is_pickle(data) else SKOPS)
            return {"type": "custom", "member": member}
        if key in ESTIMATORS:
            state = value.__getstate__()
            fitted = {name: state[name] for name in ESTIMATORS[key].fitted}
            settings = value.get_params(deep=False)
            return {"type": key, "settings": self._named(settings), "fitted": self._named(fitted)}
        values = {field.name: getattr(value, field.name) for field in fields(value)}
        record = {"type": key, "fields": self._named(values)}
        return self._shared(record) if isinstance(value, WordLists) else record

    def _named(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self.encode(value) for name, value in values.items()}

    def _coded(self, array: Array) -> dict[str, Any] | None:
        """A long array as its differences if it rises, or as codes if few of its values differ."""
        if array.ndim != 1 or len(array) < _LONG_ARRAY:
            return None
        if array.dtype.kind == "i" and array[0] >= 0 and (array[1:] >= array[:-1]).all():
            differences = np.diff(array, prepend=array.dtype.type(0))
            return {"type": "sums", "of": self._array(differences)}
        if array.dtype == np.float64 and _narrowed(array).itemsize > 2:
            values, codes = np.unique(array, return_inverse=True)
            if len(values) < min(len(array) / 4, 2**16):
                return {"type": "lookup", "values": self._array(values), "at": self._array(codes)}
        return None

    def _array(self, array: Array) -> dict[str, Any]:
        stored, order = _narrowed(array), cast(Any, "F" if np.isfortran(array) else "C")
        return {
            "type": "array",
            "member": self._member(stored.tobytes(order), ".bin"),
            "stored": stored.dtype.str,
            "dtype": array.dtype.str,
            "shape": array.shape,
            "order": order,
        }

    def _shared(self, encoded: Any) -> dict[str, str]:
        """Set aside JSON that several steps are likely to have in common, such as a vocabulary."""
        return {"type": "shared", "member": self._member(json.dumps(encoded).encode(), ".json")}

    def _member(self, content: bytes, suffix: str) -> str:
        name = hashlib.sha256(content).hexdigest()[:24] + suffix
        self.members[name] = content
        return name


class Decoder:
    """Rebuilds what an Encoder wrote. It builds only the catalog's classes and trusted ones."""

    def __init__(self, read_member: Callable[[str], bytes], trust: Sequence[str]) -> None:
        self._read, self._trust = read_member, trust
        self._members: dict[str, Any] = {}

    def decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return tuple([self.decode(v) if isinstance(v, list | dict) else v for v in value])
        if not isinstance(value, dict):
            return value
        if "member" in value:
            if (reference := str(value)) not in self._members:
                self._members[reference] = self._member(value, self._read(value["member"]))
            return self._members[reference]
        key = value["type"]
        if key in RECORDS:
            return _class_at(RECORDS[key])(**self._named(value["fields"]))
        if key in ESTIMATORS:
            path, fitted = ESTIMATORS[key]
            estimator = _class_at(path)(**self._named(value["settings"]))
            estimator.__setstate__({name: self.decode(value["fitted"][name]) for name in fitted})
            return plain_form(estimator) or estimator
        if key == "sums":
            return np.cumsum(differences := self.decode(value["of"]), dtype=differences.dtype)
        if key == "lookup":
            return self.decode(value["values"]).ravel()[self.decode(value["at"])]
        if key == "sparse":
            data, indices, lengths = self.decode(value["parts"])
            return _sparse_matrix(data, indices, lengths, value["width"])
        if key in ("list", "dict"):
            return (list if key == "list" else dict)(self.decode(value["items"]))
        raise InputError(
            f"The model holds a component that this pilah does not know: {str(key)[:80]!r}. "
            "If a newer pilah stored it, upgrade pilah."
        )

    def _named(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self.decode(value) for name, value in values.items()}

    def _member(self, reference: dict[str, Any], content: bytes) -> Any:
        if reference["type"] == "shared":
            return self.decode(json.loads(content))
        if reference["type"] == "weights":
            if (weights := Weights(content)).name != reference["member"]:
                raise ValueError(f"{reference['member']} is not the file that was saved")
            return weights
        if reference["type"] == "custom":
            return custom.loads(content, self._trust)
        stored, dtype = np.dtype(reference["stored"]), np.dtype(reference["dtype"])
        if stored.kind not in _NUMERIC or dtype.kind not in _NUMERIC:
            raise ValueError("an array holds something other than numbers")
        flat = np.frombuffer(content, stored).astype(dtype)
        return flat.reshape(reference["shape"], order=reference["order"])


def _narrowed(array: Array) -> Array:
    """The array in the smallest type that holds every one of its values exactly."""
    if array.dtype.kind in "iu" and array.size:
        low, high = int(array.min()), int(array.max())
        return array.astype(np.min_scalar_type(min(low, -high - 1) if low < 0 else high))
    with np.errstate(over="ignore", invalid="ignore"):
        for dtype in (np.uint8, np.float16, np.float32) if array.dtype.kind == "f" else ():
            if np.array_equal(narrow := array.astype(dtype), array, equal_nan=True):
                return narrow
    return array


def _sparse_matrix(data: Array, indices: Array, lengths: Array, width: int) -> Any:
    """A CSR matrix from the length of each row. scipy follows the indices without checking them."""
    if ((lengths < 0) | (lengths > len(data))).any() or lengths.sum() != len(data):
        raise ValueError("a sparse matrix's rows do not add up")
    matrix = sparse.csr_matrix((data, indices, np.r_[0, np.cumsum(lengths)]), (len(lengths), width))
    matrix.check_format(full_check=True)
    return matrix
