import random

import pytest

from pilah.errors import InputError
from pilah.spaces.scales import class_order
from tests.studies import children, searched


@pytest.mark.parametrize(
    "scale",
    [
        "1, 2, 3, 4, 5",
        "-1, 0, 1",
        "2, 9, 10, 11",
        "0.5, 1.0, 1.5",
        "1 star, 2 stars, 3 stars",
        "Bintang 1, bintang 3, Bintang 5",
        "negative, neutral, positive",
        "Sangat Negatif, Negatif, Netral, Positif, Sangat Positif",
        "very_negative, somewhat_negative, somewhat_positive, very_positive",
        "rendah, sedang, tinggi",
        "low risk, mid risk, high risk",
        "sangat tidak setuju, tidak setuju, ragu-ragu, setuju, sangat setuju",
        "kurang, cukup, baik, baik sekali",
        "kurang baik, cukup baik, baik",
        "normal, ringan, sedang, berat, sangat berat",
        "severely stunted, stunted, normal, tinggi",
        "gizi buruk, gizi kurang, gizi baik, gizi lebih, obesitas",
        "gizi buruk, gizi kurang, normal",
    ],
)
def test_a_scale_is_put_in_order(scale):
    classes = tuple(random.Random(0).sample(scale.split(", "), scale.count(",") + 1))
    assert ", ".join(classes[code] for code in class_order(classes)) == scale


@pytest.mark.parametrize(
    "classes",
    [
        "negative, positive",
        "anger, fear, happy",
        "negative, neutral, positive, spam",
        "negative, negatif, positive",
        "rendah, netral, positif",
        "101, 102, 404",
        "1, 1.0, 2",
        "a1, b2, c3",
        "?, !, +",
        ", ".join(map(str, range(20))),
    ],
)
def test_other_classes_have_no_order(classes):
    assert class_order(tuple(classes.split(", "))) is None


def test_an_ordinal_model_is_told_the_order_and_refused_without_one():
    options = {"space": {"classifier": {"ordinal-logistic": {}}}, "trials": 1}
    names = {"normal": "rendah", "at risk": "sedang", "stunted": "high"}
    study = searched(children().replace({"label": names}), **options)
    order = study.candidate(0).classifier.settings["order"]
    assert [study.definition.schema.classes[code] for code in order] == list(names.values())
    with pytest.raises(InputError, match="classes that have an order"):
        searched(children(), **options)
