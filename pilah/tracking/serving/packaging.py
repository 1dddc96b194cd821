"""The files of a stored model: all that plain MLflow needs to load it where pilah is absent."""

import json
import platform
import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import yaml
from mlflow.models import Model as Manifest
from mlflow.models import ModelSignature
from mlflow.types.schema import AnyType, ColSpec, ParamSchema, ParamSpec
from mlflow.types.schema import Schema as Columns
from pandas import DataFrame

import pilah
from pilah.migration.models import saved_anew
from pilah.models.checks.examples import invented_rows
from pilah.models.model import Model
from pilah.models.persistence import needs_skops, untrusted_types
from pilah.records import FORMAT_VERSION, Schema
from pilah.tracking.serving.card import holders_of_rows, model_card
from pilah.tracking.serving.pyfunc import PILAH_COPY

_LOADER = "pilah_loader"
_BUNDLED = ("errors", "displayed", "records", "options", "cells", "text", "models")
_OUTPUTS = {"f": "double", "i": "long", "b": "boolean"}


def signature(
    schema: Schema, outputs: Columns | None = None, answer_all: bool = False
) -> ModelSignature:
    """Every column is required, and typed by the model itself.

    MLflow's `double` refuses whole numbers and its `string` a column of gaps or of numeric codes.
    """
    inputs = Columns([ColSpec(AnyType(), name) for name in schema.inputs])
    return ModelSignature(
        inputs, outputs, ParamSchema([ParamSpec("answer_all", "boolean", answer_all)])
    )


def model_files(model: Model, saved: bytes, run_id: str) -> dict[str, bytes]:
    """An MLflow model folder around the `saved` model, by relative path."""
    saved = saved_anew(model, saved)
    own_types = untrusted_types(saved)
    own_code, own_requirements = _sources(own_types)
    own_requirements |= {"skops"} if needs_skops(saved) else set()
    required = sorted({"mlflow", *model.requirements(), *own_requirements} - {"pilah"})
    # A local suffix such as +cpu names a build that no public index has.
    pins = [f"{name}=={metadata.version(name).partition('+')[0]}" for name in required]
    example = invented_rows(model.schema, model.profile)
    rows = json.loads(example.to_json(orient="split", index=False))
    python = platform.python_version()
    texts = {
        "MLmodel": _manifest(model, example, run_id, len(saved)).to_yaml(),
        "README.md": model_card(model),
        "data/format.json": json.dumps(FORMAT_VERSION),
        "data/types.json": json.dumps(own_types),
        "input_example.json": json.dumps(rows),
        "serving_input_example.json": json.dumps({"dataframe_split": rows}, indent=2),
        "requirements.txt": "\n".join(pins) + "\n",
        "python_env.yaml": yaml.safe_dump(
            {
                "python": python,
                "build_dependencies": ["pip"],
                "dependencies": ["-r requirements.txt"],
            }
        ),
        "conda.yaml": yaml.safe_dump(
            {
                "channels": ["conda-forge"],
                "dependencies": [f"python={python}", "pip", {"pip": pins}],
            }
        ),
    }
    return {
        **{name: text.encode() for name, text in texts.items()},
        **{f"code/{name}": source for name, source in (_pilah_code() | own_code).items()},
        "data/model.zip": saved,
    }


def _manifest(model: Model, example: DataFrame, run_id: str, size: int) -> Manifest:
    answers = model.answers(example, answer_all=True)
    outputs = Columns(
        [ColSpec(_OUTPUTS.get(t.kind, "string"), c) for c, t in answers.dtypes.items()]
    )
    manifest = Manifest(
        run_id=run_id,
        signature=signature(model.schema, outputs),
        saved_input_example_info={
            "artifact_path": "input_example.json",
            "serving_input_path": "serving_input_example.json",
            "type": "dataframe",
            "pandas_orient": "split",
        },
        metadata={
            "pilah_format": FORMAT_VERSION,
            "pilah_version": pilah.__version__,
            "roles": {column.name: column.role for column in model.schema.columns},
            "holds_training_rows": bool(holders_of_rows(model)),
        },
        model_size_bytes=size,
    ).add_flavor(
        "python_function",
        loader_module=_LOADER,
        code="code",
        data="data",
        env={"conda": "conda.yaml", "virtualenv": "python_env.yaml"},
        python_version=platform.python_version(),
    )
    if "lightgbm" in model.requirements():
        # LightGBM needs libgomp, which MLflow puts in a Docker image only if it sees this flavor.
        manifest.add_flavor("lightgbm", lgb_version=metadata.version("lightgbm"))
    return manifest


def _pilah_code() -> dict[str, bytes]:
    package = Path(pilah.__file__).parent
    parts = [part for part in package.iterdir() if part.stem in _BUNDLED]
    paths = [path for part in parts for path in _files(part, "*")]
    files = {
        f"{PILAH_COPY}/pilah/{path.relative_to(package).as_posix()}": path.read_bytes()
        for path in (package / "__init__.py", *paths)
    }
    files[f"{_LOADER}.py"] = Path(__file__).with_name("pyfunc.py").read_bytes()
    return files


def _sources(types: list[str]) -> tuple[dict[str, bytes], set[str]]:
    """The source files of the user's own classes, and the distributions of installed ones."""
    files: dict[str, bytes] = {}
    required: set[str] = set()
    for top in {name.partition(".")[0] for name in types} - {"pilah", *sys.stdlib_module_names}:
        if installed := metadata.packages_distributions().get(top):
            required.update(installed)
            continue
        module = sys.modules.get(top)
        for place in getattr(module, "__path__", None) or [getattr(module, "__file__", None)]:
            for path in _files(Path(place), "*.py") if place and top != "__main__" else ():
                files[path.relative_to(Path(place).parent).as_posix()] = path.read_bytes()
    return files, required


def _files(place: Path, pattern: str) -> Iterator[Path]:
    found = place.rglob(pattern) if place.is_dir() else [place]
    return (path for path in found if path.is_file() and "__pycache__" not in path.parts)
