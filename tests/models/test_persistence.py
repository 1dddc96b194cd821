import io
import os
import subprocess
import zipfile
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from pilah.errors import InputError, PilahError
from pilah.migration import models as migration
from pilah.models import persistence
from pilah.models.features.embedding import SentenceEmbedder
from pilah.models.model import FittedStep
from pilah.models.persistence import custom
from pilah.models.persistence.codec import Encoder
from pilah.records import FORMAT_VERSION, WordLists
from pilah.search.final_fit import fit_final
from pilah.search.objective import Objective
from tests.fresh_python import python_command
from tests.models.stored_steps import reloaded
from tests.studies import mixed, searched

ROWS = mixed(100)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("study")):
        space = {"classifier": {"forest": {"n_estimators": 3}}}
        study = searched(ROWS, space=space, trials=1, folds=2)
        return fit_final(Objective(study), study.trial(0)).model


def rewritten(saved, member, old, new, compression=zipfile.ZIP_STORED):
    target = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(saved)) as source, zipfile.ZipFile(target, "w") as archive:
        assert old in source.read(member)
        for name in source.namelist():
            content = source.read(name)
            archive.writestr(
                name, content.replace(old, new) if name == member else content, compression
            )
    return target.getvalue()


def test_a_saved_model_names_no_module_and_records_its_libraries(saved):
    assert b"sklearn" not in saved and b"pilah." not in saved
    assert dict(persistence.loads(saved).libraries)["scikit-learn"] == sklearn.__version__


def test_saving_a_loaded_model_gives_the_same_bytes(saved):
    assert persistence.dumps(persistence.loads(saved)) == saved


def test_a_model_of_built_in_components_predicts_without_skops(saved):
    Path("model.zip").write_bytes(saved)
    ROWS.to_csv("rows.csv")
    script = (
        "import sys, pandas; from pilah.migration.models import loads;"
        "loads(open('model.zip', 'rb').read()).answers(pandas.read_csv('rows.csv'));"
        "sys.exit('skops' in sys.modules)"
    )
    subprocess.run(python_command(script), check=True)


@given(
    arrays.arrays(
        st.sampled_from([bool, np.int32, np.int64, np.uint64, np.float32, np.float64]),
        arrays.array_shapes(min_side=0),
    )
)
def test_an_array_comes_back_with_its_values_and_type(array):
    for given_array in (array, array.T, array[::2]):
        np.testing.assert_array_equal(reloaded(given_array), given_array, strict=True)


def test_equal_content_is_stored_once_and_in_the_smallest_type():
    encoder, words = Encoder(), tuple(f"word{n}" for n in range(500))
    for _ in range(3):
        encoder.encode((np.arange(200), " ".join(words), WordLists(stop_words=words)))
    assert len(encoder.members) == 3
    assert min(map(len, encoder.members.values())) == 200


def test_an_embedder_keeps_the_revision_of_its_encoder():
    embedder = SentenceEmbedder("someone/encoder")
    embedder.revision_ = "abc"
    assert vars(reloaded(embedder)) == {"model": "someone/encoder", "revision_": "abc"}


def test_a_field_that_the_file_lacks_takes_its_default(saved):
    earlier = rewritten(saved, "model.json", b', "by_row": false', b"")
    assert persistence.loads(earlier).answers(ROWS).equals(persistence.loads(saved).answers(ROWS))


def test_a_stored_function_is_refused_and_never_called(saved):
    hostile = replace(persistence.loads(saved), steps=(FittedStep("run", os.system, ()),))
    for data in (persistence.dumps(hostile), custom.dumps({"run": os.system})):
        with pytest.raises(InputError, match=r"--trust \w+\.system"):
            migration.loads(data)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"type": "head"', b'"type": "os:system"', "does not know: 'os:system'"),
        (b'"dtype": "<f8"', b'"dtype": "O"', "other than numbers"),
        (b'"shape": [', b'"shape": [1000000000000, ', "damaged"),
        (b'"inputs": []', b'"inputs": ["absent"]', "damaged"),
        (b'"bias"', b'"__class__"', "damaged"),
        (b'{"type": "model"', b"[" * 100_000, "damaged"),
    ],
    ids=["class", "objects", "size", "wiring", "field", "depth"],
)
def test_a_tampered_model_is_refused(saved, old, new, message):
    with pytest.raises(PilahError, match=message):
        persistence.loads(rewritten(saved, "model.json", old, new))


def test_a_compressed_archive_is_not_unpacked(saved):
    with pytest.raises(PilahError, match="more than its own size"):
        persistence.loads(rewritten(saved, "model.json", b"", b"", zipfile.ZIP_DEFLATED))


@given(st.floats(0, 1, exclude_max=True))
def test_a_damaged_model_is_refused_or_unchanged(saved, where):
    place = int(where * len(saved))
    with pytest.raises(PilahError, match="damaged"):
        migration.loads(saved[:place])
    try:
        model = migration.loads(saved[:place] + bytes([saved[place] ^ 1]) + saved[place + 1 :])
    except PilahError as error:
        assert "damaged" in str(error)
    else:
        assert persistence.dumps(model) == saved


def test_a_model_of_a_later_format_is_refused(saved):
    with pytest.raises(InputError, match="newer pilah"):
        persistence.loads(rewritten(saved, "format.json", b"%d" % FORMAT_VERSION, b"999"))
