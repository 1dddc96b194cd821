"""Save every built-in component in one environment, and check its answers in another.

lowest/bin/python -m tests.stored.across_versions save FOLDER
newest/bin/python -m tests.stored.across_versions load FOLDER
"""

import sys
import warnings
from contextlib import chdir
from pathlib import Path

import numpy as np

from pilah.models import persistence
from pilah.search.final_fit import fit_final
from pilah.search.objective import Objective
from pilah.spaces.components import SLOTS
from tests.studies import children, mixed, searched

DATA = {"mixed": mixed, "table": children}
TRAINING_ROWS, ALL_ROWS = 120, 200


def probabilities(model, data):
    return model.predict_with_proba(DATA[data](ALL_ROWS)).probabilities


def save():
    for slot, components in SLOTS.items():
        for name in (
            sorted(set(components) - {"embeddings", "fine-tune"}) if slot != "resampler" else ()
        ):
            for data, made in DATA.items():
                small = (
                    {"n_estimators": 10}
                    if "n_estimators" in components[name].hyperparameters
                    else {}
                )
                space = {"classifier": {"logistic": {}}, slot: {name: small}}
                frame = made(TRAINING_ROWS)
                if components[name].ordered:
                    frame["label"] = frame["label"].factorize()[0]
                study = searched(frame, space=space, trials=1, folds=2)
                saved = fit_final(Objective(study), study.trial(0)).model
                Path(f"{data} {slot} {name}.zip").write_bytes(saved)
                np.save(f"{data} {slot} {name}.npy", probabilities(study.models[0], data))


def load():
    warnings.simplefilter("error")
    files = sorted(Path().glob("*.zip"))
    assert files, "There is no saved model in the folder."
    for file in files:
        model = persistence.loads(file.read_bytes())
        found, fitted = (
            probabilities(model, file.name.split()[0]),
            np.load(file.with_suffix(".npy")),
        )
        np.testing.assert_allclose(found, fitted, atol=1e-6, err_msg=file.name)
    saved_under = dict(model.libraries)["numpy"]
    print(f"{len(files)} models saved under NumPy {saved_under} answer the same.")


if __name__ == "__main__":
    action, folder = sys.argv[1:]
    Path(folder).mkdir(exist_ok=True)
    with chdir(folder):
        {"save": save, "load": load}[action]()
