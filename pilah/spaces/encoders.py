"""The pretrained encoders that a space names: each language's default, and `--encoder`."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from pilah.errors import InputError
from pilah.fingerprints import fingerprint
from pilah.models.encoders.stored import require_extra
from pilah.records import Language, Schema, Setting
from pilah.spaces.makers import FINE_TUNE
from pilah.spaces.space import PipelineSpec, Space

DEFAULT_ENCODERS: dict[Language, str] = {
    "id": "indobenchmark/indobert-base-p2",
    "en": "FacebookAI/roberta-base",
    "mixed": "FacebookAI/xlm-roberta-base",
}

_LIBRARIES = {"fine-tune.model": "transformers", "embeddings.model": "sentence_transformers"}
"""The settings that name an encoder, each with the module that loads it."""


def as_fine_tuned(params: Mapping[str, Setting], schema: Schema) -> dict[str, Setting]:
    """The settings that bear on an encoder, which takes no other step, with its model named."""
    used = ("pipeline", "fields", "classifier", FINE_TUNE)
    own = {key: value for key, value in params.items() if key.partition(".")[0] in used}
    return own | {"fine-tune.model": own["fine-tune.model"] or DEFAULT_ENCODERS[schema.language]}


def with_encoder(space: Space, encoder: str | None) -> Space:
    """The space with this name or folder in place of every encoder that it names.

    Raises InputError if it has encoders whose libraries are not installed.
    """
    used = set(_encoder_settings(space))
    if encoder is not None and not used:
        raise InputError(
            f"The space {space.name} has no pretrained encoder for --encoder to replace. "
            "Add --space semantic."
        )
    require_extra(*(module for key in used for module in ("torch", _LIBRARIES[key])))
    if encoder is None:
        return space
    name = _located(encoder)
    start, pipelines = (
        tuple(_naming(pipeline, name) for pipeline in listed)
        for listed in (space.start, space.pipelines)
    )
    changed = fingerprint(space.fingerprint, name)
    return replace(space, start=start, pipelines=pipelines, fingerprint=changed)


def encoder_libraries(space: Space) -> tuple[str, ...]:
    """The distributions whose versions bear on the scores of the space's encoders."""
    return ("torch", "transformers") if any(_encoder_settings(space)) else ()


def _encoder_settings(space: Space) -> Iterator[str]:
    for pipeline in space.start + space.pipelines:
        for options in pipeline.slots.values():
            yield from (
                key for settings in options.values() for key in settings.keys() & _LIBRARIES
            )


def _located(encoder: str) -> str:
    """A folder's absolute path, or a name on Hugging Face as it is."""
    if encoder.strip() and (folder := Path(encoder).expanduser()).is_dir():
        if not (folder / "config.json").is_file():
            raise InputError(
                f"The folder {encoder} has no config.json. Give --encoder a folder that "
                "save_pretrained wrote, with the model and its tokenizer."
            )
        return str(folder.resolve())
    if not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", encoder) or Path(encoder).is_file():
        raise InputError(
            f"--encoder is {encoder!r}, which is neither a folder nor a name on Hugging Face, "
            f"such as {DEFAULT_ENCODERS['mixed']}."
        )
    return encoder


def _naming(pipeline: PipelineSpec, name: str) -> PipelineSpec:
    slots = {
        slot: {
            option: {key: (name,) if key in _LIBRARIES else tried for key, tried in given.items()}
            for option, given in options.items()
        }
        for slot, options in pipeline.slots.items()
    }
    return replace(pipeline, slots=slots)
