import os

import pytest

from pilah.errors import InputError, PilahError
from pilah.models import persistence
from pilah.records import FORMAT_VERSION
from pilah.search.final_fit import fit_final
from pilah.search.objective import Objective
from tests.studies import children, searched


def test_a_stored_function_is_refused_and_never_called():
    with pytest.raises(InputError, match=r"--trust \w+\.system"):
        persistence.loads(persistence.dumps({"run": os.system}))


def test_damaged_bytes_give_a_message():
    with pytest.raises(PilahError, match="damaged"):
        persistence.loads(b"not a model")


def test_a_model_of_a_later_format_is_refused():
    study = searched(children(), space={"classifier": {"softmax": {}}}, trials=1)
    model = persistence.loads(fit_final(Objective(study), study.trial(0)).model)
    vars(model)["format"] = FORMAT_VERSION + 1
    with pytest.raises(InputError, match="newer pilah"):
        persistence.loads(persistence.dumps(model))
