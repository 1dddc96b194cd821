"""A kernel SVM that computes its kernel with matrix products."""

from itertools import combinations
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils import check_scalar
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.extmath import row_norms

from pilah.models.classifiers.margins import MarginClassifier
from pilah.models.predictors.kernel import SupportVectors, kernel_blocks, stretches
from pilah.records import Array

KERNEL_BYTES = 1_250_000_000
"""Above this size the training kernel is left to libsvm, which computes it as it goes."""

_NARROW, _NARROW_BYTES = 30, 150_000_000
_FEW_CLASSES = 100
"""With more, a call from Python for each pair of classes costs more than libsvm's copying."""


class KernelSVM(MarginClassifier):
    """scikit-learn's SVC, many times faster on sparse text.

    `gamma` multiplies SVC's "scale". A class scores its narrowest margin against any other
    class, which picks the same winner as SVC's vote wherever one class beats all the others.
    Fitting on sparse rows needs Numba. Predicting does not.
    """

    def __init__(
        self,
        kernel: str = "rbf",
        C: float = 1.0,
        gamma: float = 1.0,
        degree: int = 3,
        class_weight: str | None = None,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.degree = degree
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._training_rows(X, y)
        n_rows, n_columns = X.shape
        variance = row_norms(X, squared=True).mean() / n_columns - X.mean() ** 2
        self.gamma_ = float(self.gamma / (n_columns * variance) if variance > 0 else self.gamma)
        # A badly scaled table can keep a solver busy for hours without improving.
        most = max(50 * n_rows, 200_000)
        few = len(self.classes_) <= _FEW_CLASSES
        if sparse.issparse(X) and few and 4 * n_rows**2 <= KERNEL_BYTES:
            self._fit_compiled(X, y, most)
        else:
            self._fit_libsvm(X, y, most)
        return self

    def _fit_compiled(self, X: Any, y: Array, most: int) -> None:
        """Solve for each pair of classes, and arrange the results as libsvm does."""
        from pilah.models.classifiers.smo import solve

        C = check_scalar(self.C, "C", Real, min_val=0, include_boundaries="neither")
        bounds = C * compute_class_weight(self.class_weight, classes=self.classes_, y=y)
        codes = np.searchsorted(self.classes_, y)
        order = np.argsort(codes, kind="stable")
        X, codes = X[order], codes[order]
        gram, owned = self._gram(X.astype(np.float32)), stretches(np.bincount(codes))
        if not np.isfinite(gram.diagonal()).all():
            raise ValueError("The values are too large for an SVM's kernel. Scale the columns.")
        dual, intercepts = np.zeros((len(owned) - 1, len(codes))), []
        for i, j in combinations(range(len(owned)), 2):
            found, intercept = solve(gram, owned[i], owned[j], bounds[[i, j]], most)
            size = owned[i].stop - owned[i].start
            dual[j - 1, owned[i]], dual[i, owned[j]] = found[:size], found[size:]
            intercepts.append(intercept)
        support = dual.any(axis=0)
        self.n_support_ = np.bincount(codes[support], minlength=len(owned))
        self.vectors_ = X[support]
        self.dual_coef_, self.intercept_ = dual[:, support], np.array(intercepts)

    def _fit_libsvm(self, X: Any, y: Array, most: int) -> None:
        from sklearn.svm import SVC

        n_rows, n_columns = X.shape
        svc = SVC(C=self.C, class_weight=self.class_weight, max_iter=most)
        # On a narrow table libsvm's own kernel is cheap, and it needs only a part of the matrix.
        narrow = n_columns <= _NARROW and not sparse.issparse(X)
        if 8 * n_rows**2 <= (_NARROW_BYTES if narrow else KERNEL_BYTES):
            svc.set_params(kernel="precomputed").fit(self._gram(X), y)
        else:
            svc.set_params(kernel=self.kernel, gamma=self.gamma_, degree=self.degree).fit(X, y)

        dual = svc.dual_coef_.toarray() if sparse.issparse(svc.dual_coef_) else svc.dual_coef_
        # scikit-learn turns libsvm's signs round when there are two classes.
        sign = -1 if len(svc.classes_) == 2 else 1
        self.n_support_ = svc.n_support_
        self.vectors_ = X[svc.support_]
        self.dual_coef_, self.intercept_ = sign * dual, sign * svc.intercept_

    def _gram(self, X: Any) -> Array:
        gram = np.empty((X.shape[0], X.shape[0]), X.dtype)
        for rows, block in kernel_blocks(X, X, self.kernel, self.gamma_, self.degree):
            gram[rows] = block
        return gram

    def plain_form(self) -> SupportVectors:
        """The record that a model holds in its place."""
        fitted = self.n_support_, self.vectors_, self.dual_coef_, self.intercept_
        return SupportVectors(self.classes_, self.kernel, self.gamma_, self.degree, *fitted)

    def _margins(self, X: Any) -> Array:
        return self.plain_form().margins(X)
