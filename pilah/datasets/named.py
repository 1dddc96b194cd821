"""Datasets that go by a name: one that is bundled, and public ones that are downloaded once."""

# ruff: noqa: E501
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from pilah.errors import InputError, PilahError, unknown
from pilah.text.stems.stem_file import cache_folder

HOST = "https://raw.githubusercontent.com"
_BUNDLED = Path(__file__).parent / "bundled"


@dataclass(frozen=True)
class Named:
    """A dataset that users ask for by name, and where its files are. A lexicon has no `label`."""

    description: str
    credit: str
    files: Mapping[str, str]
    """Each file's name and SHA-256."""
    origin: str | None = None
    """The repository, commit and folder that hold the files. None if they are bundled."""
    label: str | None = None
    parse: Callable[[Path], pd.DataFrame] = lambda path: pd.read_csv(path, dtype=str)


def _smsa(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t", names=["text", "label"], dtype=str)


def _emot(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str).rename(columns={"tweet": "text"})[["text", "label"]]


def _trec(path: Path) -> pd.DataFrame:
    lines = [line.split(" ", 1) for line in path.read_text("latin-1").splitlines()]
    rows = [(question, kind.split(":")[0]) for kind, question in lines]
    return pd.DataFrame(rows, columns=["question", "coarse"])


_INDONLU = "IndoNLP/indonlu/ce728f6926a36174b9923dfe49d6a6839b6e9bb7/dataset"

NAMED = {
    "example": Named(
        "480 Indonesian health-forum messages, 5 topics",
        "Model-written and model-labelled for pilah (MIT)",
        {"forum.csv": ""},
        label="label",
    ),
    "smsa": Named(
        "12,760 Indonesian reviews, 3 sentiments",
        "Purwarianti and Crisdayanti 2019, in IndoNLU (Apache-2.0)",
        {
            "train_preprocess.tsv": "50f38ceed9b31521bf1581e126620532cc9b790712938159a2cdcf6906977a9b",
            "valid_preprocess.tsv": "6ab41ddc9d58a35086f05ebd2e209c74cb03d87d4f51d6abdfba674eafbefa74",
            "test_preprocess.tsv": "4e8016daa8e4e1b193f2a28a79d3a7804dd4e3f926a3ab7e8a64264f5f416a6f",
        },
        f"{_INDONLU}/smsa_doc-sentiment-prosa",
        "label",
        _smsa,
    ),
    "emot": Named(
        "4,401 Indonesian tweets, 5 emotions",
        "Saputri, Mahendra and Adriani 2018, in IndoNLU",
        {
            "train_preprocess.csv": "51bb4e77d989004d0ca49c158f404d7eda956015a18b805401f7dee9b4d85fc1",
            "valid_preprocess.csv": "3cba3d7b2cc3afa5cdd452a13df2498ff8a32b420f59ed10a48e41a452c98f50",
            "test_preprocess.csv": "e983b8e4b079a3b76f299cc801305f1098e35281f5b95636432981a2f2a1b461",
        },
        f"{_INDONLU}/emot_emotion-twitter",
        "label",
        _emot,
    ),
    "trec": Named(
        "5,952 English questions, 6 types",
        "Li and Roth 2002",
        {
            "train_5500.label": "9e4c8bdcaffb96ed61041bd64b564183d52793a8e91d84fc3a8646885f466ec3",
            "TREC_10.label": "033f22c028c2bbba9ca682f68ffe204dc1aa6e1cf35dd6207f2d4ca67f0d0e8e",
        },
        "brmson/question-classification/567a0e62a2ec8683f5b3d4b174284330e2f207fb/data",
        "coarse",
        _trec,
    ),
    "toddlers": Named(
        "120,999 children's heights, 4 classes by the WHO z-score formula",
        'rendiputra, "Stunting Toddler (Balita) Detection" on Kaggle',
        {
            "data_tinggi_balita.csv": "ec7cc0cc5ea06861b1e4093c4ef7151d1e72fdec16a370d0ce1cee7ad50a4375",
        },
        "rendiputra/model-stunting-detection/053a4a959c5c440869a0c82271008a289cbbbeac",
        "Status Gizi",
    ),
    "inset": Named(
        "Indonesian sentiment lexicon, for pilah label",
        "Koto and Rahmaningtyas 2017 (no licence is stated)",
        {
            "positive.tsv": "4d0dc2a6b2fe88a438fe5a61663f45c5cf60ebaeb019d4ca4d31c3315121c2ae",
            "negative.tsv": "b8d4b231077967d07ae07014b9dcea255301c2b17a2452c215e3d810a4ba3be4",
        },
        "fajri91/InSet/9cb9d2971c575d64f4f0ed13c35048095f072a5b",
    ),
}


def fetch_files(name: str) -> list[Path]:
    """The files of a named dataset: bundled, under PILAH_DATA, or downloaded once to a cache."""
    if name not in NAMED:
        raise unknown("dataset", name, NAMED)
    dataset = NAMED[name]
    if dataset.origin is None:
        return [_BUNDLED / file for file in dataset.files]
    if folder := os.environ.get("PILAH_DATA"):
        paths = [Path(folder).expanduser() / name / file for file in dataset.files]
        if absent := [path for path in paths if not path.is_file()]:
            raise InputError(
                f"PILAH_DATA is set, but there is no {absent[0]}. Put the file there, or unset "
                "PILAH_DATA to download it."
            )
        return paths
    return [_download(name, file) for file in dataset.files]


def read_named(name: str) -> pd.DataFrame:
    """All of a named dataset's rows: its published parts, one after another."""
    return pd.concat(map(NAMED[name].parse, fetch_files(name)), ignore_index=True)


def _download(name: str, file: str) -> Path:
    import pooch

    dataset = NAMED[name]
    url = f"{HOST}/{dataset.origin}/{file}"
    pooch.get_logger().setLevel("WARNING")
    try:
        folder = cache_folder() / name
        return Path(pooch.retrieve(url, f"sha256:{dataset.files[file]}", file, folder))
    except (OSError, ValueError) as error:
        cause = "it is not the published file" if type(error) is ValueError else "no connection"
        if (response := getattr(error, "response", None)) is not None:
            cause = f"the server answered {response.status_code}"
        elif isinstance(error, OSError) and error.strerror:
            cause = error.strerror
        raise PilahError(
            f"Could not download {url}: {cause}. Try again, or save it as {name}/{file} in a "
            "folder and set PILAH_DATA to that folder."
        ) from error
