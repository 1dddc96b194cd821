"""Saving a model as bytes, and loading it without running any code from them.

A saved model is an uncompressed zip archive. `format.json` holds the format's number, and
`model.json` describes the model in the terms of `codec.py`. The other members are its arrays, and a
skops file or a pickle for each estimator that is not built in, with the user's modules in `code`.
An encoder's weights are too large for it, and are safetensors files beside it.
"""

import io
import json
import re
import zipfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib import metadata

from pilah.errors import InputError, PilahError
from pilah.models.encoders.stored import SAFETENSORS, TextEncoder
from pilah.models.model import Model
from pilah.models.persistence import custom, sources
from pilah.models.persistence.codec import PICKLE, SKOPS, Decoder, Encoder
from pilah.records import FORMAT_VERSION

_CODE = "code/"
_WEIGHT_FILE = re.compile(r"[0-9a-f]{24}" + re.escape(SAFETENSORS))
_MOST_REMEMBERED_BYTES = 50_000_000
_last_loaded: deque[tuple[bytes, Model]] = deque(maxlen=1)
"""`pilah.predict` reads its model's file in every call, and need not build the model each time."""


def dumps(model: Model) -> bytes:
    """The model as a file's content. It records the versions of the libraries that it needs."""
    encoder = Encoder()
    described = encoder.encode(replace(model, libraries=model.libraries or _installed(model)))
    members = {
        "format.json": json.dumps(FORMAT_VERSION).encode(),
        "model.json": json.dumps(described).encode(),
    }
    own = (data for name, data in encoder.members.items() if name.endswith((SKOPS, PICKLE)))
    files = sources.sources_of(module for data in own for module in custom.modules(data))[0]
    members |= {_CODE + name: source for name, source in files.items()}
    target = io.BytesIO()
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in (members | encoder.members).items():
            if not name.endswith(SAFETENSORS):
                archive.writestr(zipfile.ZipInfo(name), content)
    return target.getvalue()


def weight_files(model: Model) -> dict[str, bytes]:
    """The files that must be kept beside the model's own, by name."""
    encoders = (step.estimator for step in model.steps if isinstance(step.estimator, TextEncoder))
    return {part.name: part.content for encoder in encoders for part in encoder.weights}


def weight_names(data: bytes) -> list[str]:
    """The names of a saved model's `weight_files`."""
    with _opened(data) as archive:
        return sorted(set(_WEIGHT_FILE.findall(archive.read("model.json").decode())))


def size_of(model: Model, saved: bytes) -> int:
    """The bytes that a saved model takes, with its weights."""
    return len(saved) + sum(map(len, weight_files(model).values()))


def loads(
    data: bytes, trust: Sequence[str] = (), beside: Callable[[str], bytes] | None = None
) -> Model:
    """Load a saved model. Of the user's own classes, it may hold only those named in `trust`.

    `beside` reads one of its `weight_files`, given the name.
    """
    for known, model in _last_loaded.copy():
        if known == data:
            return model
    with _opened(data) as archive:
        custom.require_trust(_gathered(archive, custom.types_to_trust), trust)
        with sources.as_trained(_sources(archive), trust):
            decoder = Decoder(partial(_member, archive, beside), trust)
            model = decoder.decode(json.loads(archive.read("model.json")))
        if not isinstance(model, Model) or not _is_connected(model):
            raise ValueError("its parts do not make a model")
    # The user's own classes must be trusted every time, and may have been edited meanwhile.
    if len(data) <= _MOST_REMEMBERED_BYTES and not own_modules(data):
        _last_loaded.append((data, model))
    return model


def untrusted_types(data: bytes) -> list[str]:
    """The types in a saved model that `loads` builds only if they are named in `trust`."""
    with _opened(data) as archive:
        return _gathered(archive, custom.untrusted_types)


def own_modules(data: bytes) -> list[str]:
    """The top-level modules that a saved model's estimators need, if they are not built in."""
    with _opened(data) as archive:
        needed = _gathered(archive, custom.modules)
        for suffix, library in {SKOPS: "skops", PICKLE: "cloudpickle"}.items():
            needed += [library] * any(name.endswith(suffix) for name in archive.namelist())
        return needed + ["sklearn"] * bool(needed)


def own_sources(data: bytes) -> dict[str, bytes]:
    """The files of the user's modules, as they were when the model was saved."""
    with _opened(data) as archive:
        return _sources(archive)


def stored_modules(data: bytes) -> list[str]:
    """What `trust` must name for those files to be run, once the user's own have been edited."""
    return [sources.STORED + name for name in sources.modules_in(own_sources(data))]


def _member(archive: zipfile.ZipFile, beside: Callable[[str], bytes] | None, name: str) -> bytes:
    return beside(name) if beside and _WEIGHT_FILE.fullmatch(name) else archive.read(name)


def _sources(archive: zipfile.ZipFile) -> dict[str, bytes]:
    names = (name for name in archive.namelist() if name.startswith(_CODE))
    return {name.removeprefix(_CODE): archive.read(name) for name in names}


def _gathered(archive: zipfile.ZipFile, find: Callable[[bytes], list[str]]) -> list[str]:
    files = (archive.read(name) for name in archive.namelist() if name.endswith((SKOPS, PICKLE)))
    return sorted({name for file in files for name in find(file)})


@contextmanager
def refusing_damage() -> Iterator[None]:
    """Turn whatever goes wrong while a saved model is read into an error for the user."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"The model needs a module that Python cannot import ({error}). Install it, or if it "
            "is your own, run from the folder that holds it."
        ) from error
    except PilahError:
        raise
    except Exception as error:
        raise PilahError(f"The stored model is damaged ({error}). Register it again.") from error


@contextmanager
def _opened(data: bytes) -> Iterator[zipfile.ZipFile]:
    with refusing_damage(), zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        packed = any(member.compress_type != zipfile.ZIP_STORED for member in members)
        if packed or sum(member.compress_size for member in members) > len(data):
            raise ValueError("it could unpack to more than its own size")
        if json.loads(archive.read("format.json")) > FORMAT_VERSION:
            raise InputError("A newer pilah stored this model. Upgrade pilah to use it.")
        yield archive


def _is_connected(model: Model) -> bool:
    """Whether each step comes after its inputs, and each member has a classifier for each head."""
    places = {step.key: place for place, step in enumerate(model.steps)}
    return (
        all(places[key] < places[step.key] for step in model.steps for key in step.inputs)
        and all(key in places for member in model.members for key in member.classifiers)
        and {len(member.classifiers) for member in model.members} == {len(model.heads)}
        and {len(head.scales) for head in model.heads} == {len(model.members)}
    )


def _installed(model: Model) -> tuple[tuple[str, str], ...]:
    return tuple((name, metadata.version(name)) for name in model.requirements())
