"""A model's folder: all that it takes to load it where pilah is absent, with or without MLflow.

The folder is in MLflow's format, but is written without importing MLflow, which takes seconds.
"""

import json
import platform
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

import yaml
from pandas import DataFrame

import pilah
from pilah.migration.models import saved_anew
from pilah.models.checks.examples import invented_rows
from pilah.models.model import Model
from pilah.models.persistence import size_of, stored_modules, untrusted_types, weight_files
from pilah.records import FORMAT_VERSION, Schema
from pilah.tracking.serving import bundle
from pilah.tracking.serving.card import holders_of_rows, model_card

_OUTPUTS = {"f": "double", "i": "long", "b": "boolean"}


def signature(schema: Schema, answer_all: bool = False) -> dict[str, str]:
    """MLflow's signature of the inputs, as a dict. The model itself types every column.

    MLflow's `double` refuses whole numbers and its `string` a column of gaps or of numeric codes.
    """
    flag = {"name": "answer_all", "default": answer_all, "shape": None, "type": "boolean"}
    return {"inputs": _columns(dict.fromkeys(schema.inputs, "any")), "params": json.dumps([flag])}


def model_files(
    model: Model, saved: bytes, run_id: str | None, facts: Mapping[str, object]
) -> dict[str, bytes]:
    """The folder around the `saved` model, by relative path. Its card lists `facts`.

    Only the folder of an MLflow run counts MLflow among its requirements.
    """
    saved = saved_anew(model, saved)
    own_types = untrusted_types(saved)
    own_code, required = bundle.own_code(saved)
    required |= set(model.requirements())
    # A local suffix such as +cpu names a build that no public index has.
    pins = [f"{name}=={metadata.version(name).partition('+')[0]}" for name in sorted(required)]
    mlflow = f"mlflow=={metadata.version('mlflow')}"
    example = invented_rows(model.schema, model.profile)
    rows = json.loads(example.to_json(orient="split", index=False))
    python = platform.python_version()
    texts = {
        "MLmodel": yaml.safe_dump(_manifest(model, example, run_id, size_of(model, saved))),
        "README.md": model_card(model, example, facts, own_types),
        "data/format.json": json.dumps(FORMAT_VERSION),
        "data/types.json": json.dumps(own_types + stored_modules(saved)),
        "input_example.json": json.dumps(rows),
        "serving_input_example.json": json.dumps({"dataframe_split": rows}, indent=2),
        "requirements.txt": "\n".join([mlflow, *pins] if run_id else pins) + "\n",
        "python_env.yaml": yaml.safe_dump(
            {
                "python": python,
                "build_dependencies": ["pip"],
                "dependencies": ["-r requirements.txt", mlflow],
            }
        ),
        "conda.yaml": yaml.safe_dump(
            {
                "channels": ["conda-forge"],
                "dependencies": [f"python={python}", "pip", {"pip": [mlflow, *pins]}],
            }
        ),
    }
    return {
        **{name: text.encode() for name, text in texts.items()},
        **{f"code/{name}": source for name, source in (own_code | bundle.pilah_code()).items()},
        **{f"data/{name}": content for name, content in weight_files(model).items()},
        "data/model.zip": saved,
    }


def _manifest(model: Model, example: DataFrame, run_id: str | None, size: int) -> dict[str, Any]:
    """The contents of `MLmodel`, as `mlflow.models.Model.to_dict` would give them."""
    # No row is needed for the columns' types, and with one an encoder would take seconds to load.
    answers = model.answers(example.head(0), answer_all=True)
    outputs = {name: _OUTPUTS.get(dtype.kind, "string") for name, dtype in answers.dtypes.items()}
    flavors: dict[str, Any] = {
        "python_function": {
            "loader_module": bundle.LOADER,
            "code": "code",
            "data": "data",
            "env": {"conda": "conda.yaml", "virtualenv": "python_env.yaml"},
            "python_version": platform.python_version(),
        }
    }
    if "lightgbm" in model.requirements():
        # LightGBM needs libgomp, which MLflow puts in a Docker image only if it sees this flavor.
        flavors["lightgbm"] = {"lgb_version": metadata.version("lightgbm")}
    return {
        "flavors": flavors,
        "metadata": {
            "pilah_format": FORMAT_VERSION,
            "pilah_version": pilah.__version__,
            "roles": {column.name: column.role for column in model.schema.columns},
            "holds_training_rows": bool(holders_of_rows(model)),
        },
        "mlflow_version": metadata.version("mlflow"),
        "model_size_bytes": size,
        "model_uuid": uuid.uuid4().hex,
        **({"run_id": run_id} if run_id else {}),
        "saved_input_example_info": {
            "artifact_path": "input_example.json",
            "serving_input_path": "serving_input_example.json",
            "type": "dataframe",
            "pandas_orient": "split",
        },
        "signature": {**signature(model.schema), "outputs": _columns(outputs)},
        "utc_time_created": f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S.%f}",
    }


def _columns(types: Mapping[Any, str]) -> str:
    return json.dumps([{"type": t, "name": name, "required": True} for name, t in types.items()])
