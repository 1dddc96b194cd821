"""The names that the field gives to metrics, components and settings, in the report's language.

A user's own metric, component or setting keeps the name that it was given.
"""

from pathlib import PurePath

from pilah.evaluation.baseline import guessing
from pilah.records import Schema, Setting
from pilah.reports.languages import _
from pilah.reports.languages.stored import retold
from pilah.reports.wording import setting
from pilah.spaces.components import SLOTS
from pilah.spaces.own.parts import OBJECT, is_custom


def metric_name(metric: str) -> str:
    """As in "macro-F1" for f1_macro, or "recall of “ill”" for recall:ill."""
    kind, _colon, subject = metric.partition(":")
    names = {
        "accuracy": _("accuracy"),
        "balanced_accuracy": _("balanced accuracy"),
        "precision": _("precision"),
        "recall": "recall",
        "specificity": _("specificity"),
        "f1": "F1",
        "f1_macro": _("macro-F1"),
        "f1_micro": _("micro-F1"),
        "jaccard": _("Jaccard index"),
        "average_precision": "average precision",
        "roc_auc": "ROC AUC",
        "roc_auc_ovr": "ROC AUC (one-vs-rest)",
        "roc_auc_ovo": "ROC AUC (one-vs-one)",
        "matthews_corrcoef": _("Matthews correlation coefficient"),
        "neg_log_loss": _("negative log loss"),
        "neg_brier_score": _("negative Brier score"),
        "rows_per_second": _("rows a second"),
        "megabytes": _("megabytes"),
    }
    base, _underscore, average = kind.rpartition("_")
    averages = {
        "macro": _("macro-averaged {metric}", metric=names.get(base)),
        "micro": _("micro-averaged {metric}", metric=names.get(base)),
        "weighted": _("weighted {metric}", metric=names.get(base)),
    }
    if kind in names:
        name = names[kind]
    elif base in names and average in averages:
        name = averages[average]
    else:
        return metric if is_custom(metric) else metric.replace("_", " ")
    if subject == "each":
        return _("{metric} averaged over the labels", metric=name)
    return _("{metric} of “{name}”", metric=name, name=subject) if subject else name


def baseline_name(schema: Schema) -> str:
    """What every score is set against."""
    return retold(guessing(len(schema.labels)), "baseline")


def component_name(name: str) -> str:
    """What a classifier, or any other option of a slot, is called in a paper."""
    if is_custom(name):
        return name.removeprefix(OBJECT).rpartition(".")[2]
    names = {
        "words": _("word n-grams"),
        "chars": _("character n-grams"),
        "concepts": "bag of concepts",
        "embeddings": _("sentence embeddings"),
        "tfidf": "TF-IDF",
        "tfidf-log2": _("TF-IDF with base-2 logarithms"),
        "count": _("term frequency"),
        "presence": _("binary term presence"),
        "auto": _("automatic"),
        "none": _("none"),
        "onehot": "one-hot encoding",
        "target": "target encoding",
        "standard": _("z-score standardisation"),
        "minmax": _("min-max normalisation"),
        "quantile": _("a quantile transformation"),
        "cfs": "correlation-based feature selection (CFS)",
        "chi2": _("the chi-squared test"),
        "lasso": _("the lasso"),
        "mutual-information": "mutual information",
        "smote": "SMOTE",
        "smote-enn": "SMOTE-ENN",
        "smote-tomek": "SMOTE-Tomek",
        "adasyn": "ADASYN",
        "oversample": "random oversampling",
        "undersample": "random undersampling",
        "logistic": _("one-vs-rest logistic regression"),
        "softmax": _("multinomial logistic regression"),
        "linear-svm": _("linear SVM"),
        "nb-svm": "NB-SVM",
        "ordinal-svm": _("ordinal linear SVM"),
        "ordinal-logistic": _("ordinal logistic regression"),
        "aspects": _("multi-task logistic regression"),
        "svm": "SVM",
        "multinomial-bayes": _("multinomial naive Bayes"),
        "complement-bayes": "complement naive Bayes",
        "gaussian-bayes": _("Gaussian or categorical naive Bayes"),
        "c45": _("C4.5 decision tree"),
        "cart": _("CART decision tree"),
        "forest": "random forest",
        "extra-trees": "extremely randomized trees",
        "lightgbm": _("LightGBM gradient boosting"),
        "mlp": "multilayer perceptron",
        "neighbours": _("k-nearest neighbours"),
        "fine-tune": _("transformer fine-tuning"),
    }
    return " + ".join(names.get(part, part) for part in name.split("+"))


def setting_name(key: str) -> str:
    """What a slot, or a setting such as "svm.C", is called. The component's name is left out."""
    owner, _dot, own = key.rpartition(".")
    if is_custom(owner):
        return own
    names = {
        "classifier": _("classifier"),
        "pipeline": _("model family"),
        "fields": _("columns"),
        "sample": _("sample size"),
        "features": _("text features"),
        "weighting": _("term weighting"),
        "encoding": _("category encoding"),
        "scaler": _("scaling"),
        "selector": _("feature selection"),
        "resampler": "resampling",
        "lowercase": _("lower-casing"),
        "links": _("links"),
        "mentions": _("mentions"),
        "hashtags": _("hashtags"),
        "numbers": _("numbers"),
        "punctuation": _("punctuation"),
        "emoji": "emoji",
        "elongation": _("shortening of repeated letters"),
        "slang": _("slang normalisation"),
        "tokenizer": _("tokenisation"),
        "stop_words": _("stop words"),
        "stem": "stemming",
        "stem_first": _("stemming before stop-word removal"),
        "negation": _("negation marking"),
        "ngrams": "n",
        "edges": _("start and end markers"),
        "window": _("words read from the start (+) or the end (−)"),
        "kinds": _("dictionaries"),
        "model": _("pretrained model"),
        "min_df": _("minimum document frequency"),
        "max_features": _("maximum vocabulary size")
        if owner in SLOTS["weighting"]
        else _("features tried at each split"),
        "sublinear": _("sublinear term frequency"),
        "max_categories": _("maximum number of categories"),
        "k": _("features kept"),
        "neighbours": _("neighbours"),
        "clean": _("classes cleaned"),
        "C": "C",
        "class_weight": _("class weights"),
        "bayes": _("exponent of the naive Bayes ratios"),
        "own": _("scale of each label's own weights"),
        "kernel": "kernel",
        "gamma": _("γ × features × variance"),
        "degree": _("polynomial degree"),
        "alpha": _("L2 penalty") if owner == "mlp" else _("smoothing α"),
        "var_smoothing": _("variance smoothing"),
        "pruning": _("pruning"),
        "confidence": _("confidence factor"),
        "penalty": _("complexity penalty"),
        **dict.fromkeys(("leaves", "num_leaves"), _("maximum number of leaves")),
        **dict.fromkeys(
            ("min_leaf", "min_samples_leaf", "min_child_samples"),
            _("minimum leaf size"),
        ),
        "n_estimators": _("trees"),
        "max_depth": _("maximum depth"),
        "learning_rate": _("learning rate"),
        "colsample": _("share of features for each tree"),
        "reg_lambda": _("L2 penalty"),
        "max_bin": _("histogram bins"),
        "extra_trees": _("random split points"),
        "width": _("neurons in each hidden layer"),
        "depth": _("hidden layers"),
        "epochs": _("maximum number of epochs"),
        "solver": _("optimiser"),
        "n_neighbors": "k",
        "weights": _("vote weights"),
        "batch_size": _("batch size"),
        "frozen": _("share of layers frozen"),
        "max_tokens": _("maximum number of tokens"),
        "members": _("members"),
        "thresholds": _("thresholds"),
    }
    return names.get(own, own)


def full_setting_name(key: str) -> str:
    """With its component, as in "C (SVM)", for a place that does not name that."""
    owner = key.rpartition(".")[0]
    if owner in ("", "text"):
        return setting_name(key)
    return f"{setting_name(key)} ({component_name(owner)})"


def value_name(key: str, value: Setting) -> str:
    """A value of the setting with this key. It may have been spelled already, as "true" is."""
    text, (owner, _dot, own) = setting(value), key.rpartition(".")
    if key in SLOTS:
        return component_name(text)
    if is_custom(owner) or "__" in key or key == "pipeline":
        return text
    if own == "ngrams":
        return "–".join(dict.fromkeys(text.split("-")))
    if own == "model" and PurePath(text).is_absolute():
        return PurePath(text).name
    if key == "fields":
        return _columns_name(text)
    names = {
        "true": _("yes"),
        "false": _("no"),
        "null": _("none"),
        "none": _("none"),
        "keep": _("kept"),
        "drop": _("removed"),
        "drop-all": _("all removed"),
        "mark": _("replaced by a marker"),
        "word": _("kept as words"),
        "balanced": _("balanced"),
        "rbf": "RBF",
        "poly": _("polynomial"),
        "sqrt": "√p",
        "log2": "log₂ p",
        "error": _("error-based"),
        "all": _("all"),
        "largest": _("the largest"),
        "adam": "Adam",
        "lbfgs": "L-BFGS",
        "uniform": _("uniform"),
        "distance": _("inverse distance"),
        "prior": _("by the classes' shares"),
        "classes": _("for each class"),
    }
    return names.get(text, text)


def _columns_name(fields: str) -> str:
    """The columns that a value of the `fields` setting stands for."""
    names = {
        "all": _("all the columns"),
        "text": _("the texts"),
        "joined": _("the texts"),
        "table": _("the numeric and categorical columns"),
        "numbers": _("the numeric columns"),
        "categories": _("the categorical columns"),
    }
    return names.get(fields) or _("the text “{name}”", name=fields.removeprefix("text:"))
