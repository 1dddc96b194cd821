"""Every component, declared once: how it is built, its settings, and what it accepts."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from pilah.records import Setting
from pilah.spaces.makers import FINE_TUNE
from pilah.spaces.settings import Hyperparameter, Range, choice, count, positive, share


@dataclass(frozen=True)
class Component:
    """One option for a slot of a pipeline, such as a classifier, with the settings it offers."""

    title: str = ""
    """Its part of a trial's name, which may quote its settings."""
    maker: str | None = None
    """What builds it from its settings: a key of `makers.MAKERS`, or a user's import path."""
    hyperparameters: Mapping[str, Hyperparameter] = field(default_factory=dict)
    fixed: Mapping[str, Setting] = field(default_factory=dict)
    """Arguments that it is always built with."""
    sparse: bool = True
    """Whether it takes sparse matrices."""
    negative: bool = True
    """Whether it takes negative values."""
    missing: bool = False
    """Whether it takes missing values, and with them categories as codes."""
    scaled: bool = True
    """Whether it needs its columns on one scale."""
    joint: bool = False
    """Whether it is a classifier that is fitted on all labels at once, and told their `classes`."""
    growth: float = 1.2
    """Fit time grows as the number of rows to this power."""
    grows_by: str | None = None
    """The setting that counts its trees, if a larger model begins with the smaller one."""
    sparse_maker: str | None = None
    """What takes the place of `maker` on sparse rows."""
    ordered: bool = False
    """Whether it needs classes that have an order, which it is given as `order`."""


_BALANCE = choice(None, "balanced", tried=True)
_NGRAMS = tuple(f"{low}-{high}" for low in range(1, 8) for high in range(low, 8))
_VOCABULARY = {"min_df": count(1, (1, 2)), "max_features": count(None)}
_SHARE_OR_COUNT = Range(1e-6, 1e8)
_FOREST = {
    "n_estimators": count(100, (100, 200)),
    "max_features": Hyperparameter("sqrt", ("sqrt", 0.3, 0.6), ("sqrt", "log2"), _SHARE_OR_COUNT),
    "min_samples_leaf": count(1, Range(1, 10, log=True)),
    "max_depth": count(None),
    "class_weight": _BALANCE,
}
_ALPHA = {"alpha": positive(1.0, Range(0.03, 3.0, log=True))}
_THRESHOLDS = {
    "thresholds": choice("none", "prior", "classes"),
    "margin": Hyperparameter(1.5, bounds=Range(0.0, 10.0)),
}


def _switch(default: bool, tried: bool = False) -> Hyperparameter:
    return choice(default, not default, tried=tried)


def _weighting(scheme: str, **hyperparameters: Hyperparameter) -> Component:
    return Component(scheme, "term-weighting", _VOCABULARY | hyperparameters, {"scheme": scheme})


def _linear(title: str, loss: str, tried: Range, bayes: Hyperparameter | None = None) -> Component:
    hyperparameters = {"C": positive(1.0, tried), "class_weight": _BALANCE}
    hyperparameters |= {"bayes": bayes} if bayes else {}
    return Component(
        title, "one-against-rest", hyperparameters, {"loss": loss}, negative=bayes is None
    )


def _ordinal(title: str, loss: str, tried: Range, bayes: Hyperparameter | None = None) -> Component:
    return replace(_linear(title, loss, tried, bayes), maker="ordinal", ordered=True)


def _forest(title: str, maker: str, sparse_maker: str) -> Component:
    forest = Component(title, maker, _FOREST, missing=True, scaled=False, grows_by="n_estimators")
    return replace(forest, sparse_maker=sparse_maker)


def _selector(score: str, title: str) -> Component:
    hyperparameters = {"k": Hyperparameter(1000, Range(0.05, 0.9), bounds=_SHARE_OR_COUNT)}
    return Component(
        title,
        "top-features",
        hyperparameters,
        {"score": score},
        negative=score != "chi2",
        scaled=False,
    )


def _resampler(method: str, synthetic: bool = True, **hyperparameters: Hyperparameter) -> Component:
    hyperparameters |= {"neighbours": count(5)} if synthetic else {}
    return Component(method, "resampler", hyperparameters, {"method": method}, scaled=synthetic)


NOTHING = Component(missing=True, scaled=False)

TEXT = Component(
    hyperparameters={
        "lowercase": _switch(True),
        "links": choice("mark", "keep", "drop"),
        "mentions": choice("mark", "keep", "drop"),
        "hashtags": choice("word", "keep", "drop"),
        "numbers": choice("keep", "mark", "drop"),
        "punctuation": choice("keep", "drop", tried=True),
        "emoji": _switch(True),
        "elongation": _switch(True),
        "slang": _switch(False, tried=True),
        "tokenizer": choice("regex", "tweet", "treebank", "toktok"),
        "stop_words": choice("keep", "drop", "drop-all", tried=("keep", "drop")),
        "stem": _switch(False, tried=True),
        "stem_first": _switch(False),
        "negation": _switch(False, tried=True),
    }
)

SLOTS: dict[str, dict[str, Component]] = {
    "features": {
        "words": Component(
            "word {ngrams}",
            "term-counter",
            {
                "ngrams": choice(*_NGRAMS, tried=("1-1", "1-2", "1-3")),
                "edges": _switch(False),
                "window": count(0, least=-(10**8)),
            },
            {"unit": "word"},
        ),
        "chars": Component(
            "char {ngrams}",
            "term-counter",
            {"ngrams": Hyperparameter("2-5", ("2-4", "2-5"), _NGRAMS)},
            {"unit": "char"},
        ),
        "concepts": Component(
            "concepts {kinds}",
            "bag-of-concepts",
            {
                "kinds": choice(
                    *("UBTK", "UB", "UT", "UK", "UBT", "UBK", "BT", "BK", "BTK", "TK", "UTK"),
                    *("U", "B", "T", "K"),
                    tried=("UBTK", "UB", "BTK"),
                )
            },
        ),
        "embeddings": Component(
            "embeddings",
            "sentence-embedder",
            {
                "model": Hyperparameter(
                    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", free=True
                )
            },
        ),
    },
    "weighting": {
        "tfidf": _weighting("tfidf", sublinear=_switch(False, tried=True)),
        "tfidf-log2": _weighting("tfidf-log2"),
        "count": _weighting("count"),
        "presence": _weighting("presence"),
    },
    "encoding": {
        "auto": NOTHING,
        "onehot": Component(
            maker="one-hot-encoder",
            hyperparameters={"max_categories": count(64, least=2)},
            fixed={"handle_unknown": "ignore", "sparse_output": False, "dtype": "float32"},
        ),
        "target": Component("target-encoded", "target-encoder"),
    },
    "scaler": {
        "auto": NOTHING,
        "none": NOTHING,
        "standard": Component(maker="standard-scaler"),
        "minmax": Component(maker="min-max-scaler", fixed={"clip": True}),
        "quantile": Component("quantiles", "quantile-scaler", fixed={"n_quantiles": 100}),
    },
    "selector": {
        "none": NOTHING,
        "cfs": Component("cfs", "correlation-subset", scaled=False),
        "lasso": Component("lasso", "lasso-subset", {"k": count(10, (5, 10, 20))}),
        "chi2": _selector("chi2", "chi2"),
        "mutual-information": _selector("mutual_information", "mutual information"),
    },
    "resampler": {
        "none": NOTHING,
        "smote": _resampler("smote"),
        "smote-enn": _resampler("smote-enn", clean=choice("all", "largest", tried=True)),
        "smote-tomek": _resampler("smote-tomek"),
        "adasyn": _resampler("adasyn"),
        "oversample": _resampler("oversample", synthetic=False),
        "undersample": _resampler("undersample", synthetic=False),
    },
    "classifier": {
        "logistic": _linear("logistic regression", "logistic", Range(0.1, 100.0, log=True)),
        "linear-svm": _linear("linear svm", "hinge", Range(0.03, 3.0, log=True)),
        "nb-svm": _linear(
            "nb svm", "hinge", Range(0.03, 3.0, log=True), share(1.0, Range(0.3, 1.0))
        ),
        "ordinal-svm": _ordinal(
            "ordinal svm", "hinge", Range(0.03, 3.0, log=True), share(0.5, Range(0.0, 1.0))
        ),
        "ordinal-logistic": _ordinal(
            "ordinal regression", "logistic", Range(0.01, 100.0, log=True)
        ),
        "softmax": Component(
            "softmax regression",
            "logistic-regression",
            {"C": positive(1.0, Range(0.01, 1000.0, log=True)), "class_weight": _BALANCE},
            {"max_iter": 300},
        ),
        "aspects": Component(
            "aspect model",
            "aspect-model",
            {
                "C": positive(3.0, Range(1.0, 30.0, log=True)),
                "bayes": share(1.0, Range(0.5, 1.0)),
                "own": share(0.5, Range(0.2, 1.0)),
            },
            negative=False,
            joint=True,
        ),
        "svm": Component(
            "{kernel} svm",
            "kernel-svm",
            {
                "kernel": choice("rbf", "linear", "poly", "sigmoid"),
                "C": positive(1.0, Range(0.3, 300.0, log=True)),
                "gamma": positive(1.0, Range(0.1, 3.0, log=True)),
                "degree": count(3),
                "class_weight": _BALANCE,
            },
            growth=2.2,
            sparse_maker="sparse-kernel-svm",
        ),
        "multinomial-bayes": Component(
            "multinomial bayes", "multinomial-bayes", _ALPHA, negative=False
        ),
        "complement-bayes": Component(
            "complement bayes", "complement-bayes", _ALPHA, negative=False
        ),
        "gaussian-bayes": Component(
            "gaussian bayes",
            "gaussian-bayes",
            {"var_smoothing": positive(1e-9, Range(1e-9, 0.1, log=True))},
            missing=True,
            scaled=False,
        ),
        "c45": Component(
            "c4.5",
            "c45",
            {
                "pruning": choice("error", "reduced-error", "none", tried=True),
                "confidence": Hyperparameter(0.25, bounds=Range(1e-6, 0.5)),
                "min_leaf": count(2),
            },
            missing=True,
            scaled=False,
        ),
        "cart": Component(
            "cart",
            "cart",
            {
                "leaves": count(8, (4, 8, 16, 32), least=2),
                "min_leaf": count(5),
                "penalty": Hyperparameter(1.0, bounds=Range(0.0, 1e6)),
            },
            missing=True,
            scaled=False,
        ),
        "forest": _forest("random forest", "random-forest", "sparse-forest"),
        "extra-trees": _forest("extra trees", "extra-trees", "sparse-extra-trees"),
        "lightgbm": Component(
            "lightgbm",
            "boosted-trees",
            {
                "n_estimators": count(100, Range(40, 400, log=True)),
                "learning_rate": positive(0.1, Range(0.03, 0.3, log=True)),
                "num_leaves": count(31, Range(4, 96, log=True), least=2),
                "max_depth": count(None),
                "min_child_samples": count(20, Range(2, 60, log=True)),
                "colsample": Hyperparameter(1.0, Range(0.3, 1.0), bounds=Range(0.01, 1.0)),
                "reg_lambda": Hyperparameter(
                    0.0, Range(0.01, 30.0, log=True), bounds=Range(0.0, 1e9)
                ),
                "max_bin": count(255, least=2),
                "extra_trees": _switch(False, tried=True),
                "class_weight": _BALANCE,
            },
            missing=True,
            scaled=False,
        ),
        "mlp": Component(
            "neural network",
            "neural-network",
            {
                "width": count(64, (32, 64, 128)),
                "depth": count(1, (1, 2)),
                "alpha": positive(1e-3, Range(1e-5, 3.0, log=True)),
                "epochs": count(60, Range(20, 200, log=True)),
                "solver": choice("adam", "lbfgs"),
            },
        ),
        "neighbours": Component(
            "nearest neighbours",
            "nearest-neighbours",
            {
                "n_neighbors": count(5, Range(3, 40, log=True)),
                "weights": choice("uniform", "distance", tried=True),
            },
        ),
        FINE_TUNE: Component(
            "fine-tuned",
            FINE_TUNE,
            {
                "model": Hyperparameter(None, free=True),
                "epochs": Hyperparameter(None, words=(None,), bounds=Range(0.01, 1000.0)),
                "learning_rate": Hyperparameter(
                    None, Range(2e-5, 2e-4, log=True), (None,), Range(1e-8, 1.0)
                ),
                "batch_size": count(16),
                "frozen": share(0.25, (0.0, 0.25, 0.5)),
                "max_tokens": count(256, least=8),
            },
        ),
    },
}

HEADS: dict[str, Component] = {
    "temperature": Component("", hyperparameters=_THRESHOLDS),
    "pool": Component("pool", hyperparameters=_THRESHOLDS),
    "blend": Component("blend", hyperparameters={"penalty": positive(150.0)} | _THRESHOLDS),
    "stack": Component("stack", hyperparameters={"C": positive(1.0)} | _THRESHOLDS),
    "genetic": Component(
        "genetic fusion",
        hyperparameters={
            "population": count(10, least=4),
            "generations": count(100),
            "crossover": share(0.75),
            "mutation": share(0.015),
            "alpha": share(0.5),
            "sigma": share(0.2),
        }
        | _THRESHOLDS,
    ),
}
