"""A CART or C4.5 tree as rules, and as the nodes of a drawing."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from pilah.inspection.descriptions.conditions import (
    Among,
    Route,
    branch_conditions,
    is_short,
    last_true,
)
from pilah.inspection.descriptions.features import NumberFeature
from pilah.inspection.descriptions.naming import counted
from pilah.inspection.descriptions.reading import TracedClassifier
from pilah.inspection.descriptions.records import MemberDescription, Rule, TreeNode
from pilah.models.classifiers.c45 import C45Classifier
from pilah.models.contingency import is_code
from pilah.models.head import SMALLEST_SHARE, raw_scores
from pilah.models.predictors.cart import BinaryTree
from pilah.records import Array

_ONE_RULE = (
    "Every row meets exactly one rule. An empty cell meets a condition only where that says "
    '"missing", and a category that training never had is none of those named.'
)
_THRESHOLDS = "Each rule's class allows for the thresholds, so it need not be the likeliest."
_ROUNDED = (
    "Some thresholds are rounded. They hold for every cell that is whole or has up to six "
    "significant digits, as all in those columns did in training."
)
_SHARED_ROWS = (
    "A row meets exactly one rule, unless a tested cell is empty or holds a category that no rule "
    "names. C4.5 then shares the row among the rules that its other cells meet: multiply each such "
    "rule's votes by its share for every such cell, add the votes up, and take the class with "
    "most. Such rows are not among those counted for a rule."
)


@dataclass(frozen=True, eq=False)
class _Split:
    feature: int
    threshold: float
    route: Route
    children: list[int]
    shares: Array
    """The part of a row without a value that goes to each child, if the tree shares such rows."""


@dataclass(frozen=True, eq=False)
class _Path:
    """How a node is reached."""

    node: int
    rows: Array
    depth: int = 0
    answer: str = ""
    conditions: dict[str, Any] = field(default_factory=dict)
    if_missing: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class _ClassShares:
    """A classifier whose input is its probabilities, so that a head can be asked about a leaf."""

    classes_: Array

    def predict_proba(self, X: Array) -> Array:
        return X


def is_tree(estimator: Any) -> bool:
    kinds = BinaryTree, C45Classifier, DecisionTreeClassifier, ExtraTreeClassifier
    return type(estimator) in kinds


def describe_tree(traced: TracedClassifier, member: MemberDescription) -> MemberDescription:
    """The member with its tree's rules. They give the head's answers, and not the leaves' own."""
    walk = _Walk(traced)
    nodes, rules = zip(*walk.nodes(), strict=True)
    found = tuple(rule for rule in rules if rule)
    if not (shared := any(rule.if_missing for rule in found)):
        found = tuple(replace(rule, votes={}) for rule in found)
    notes = [_SHARED_ROWS + _reweighting(traced) if shared else _ONE_RULE]
    notes += [_THRESHOLDS] * bool(np.ptp(traced.head.offsets))
    notes += [_ROUNDED] * walk.rounded
    kind = "C4.5" if isinstance(traced.estimator, C45Classifier) else "CART"
    return replace(
        member,
        summary=f"A {kind} decision tree with {counted(len(found), 'rule')}.",
        notes=(*member.notes, *notes),
        tree=nodes,
        rules=found,
    )


class _Walk:
    """Goes down a tree depth first, gathering each path's conditions and training rows."""

    def __init__(self, traced: TracedClassifier) -> None:
        self._traced, estimator = traced, traced.estimator
        if isinstance(estimator, C45Classifier):
            self._shares = estimator.tree_.probabilities()
            self._split = partial(_c45_split, estimator.tree_)
        else:
            tree = estimator if isinstance(estimator, BinaryTree) else _in_double(estimator)
            self._shares, self._split = tree.shares, partial(_binary_split, tree)
        leaves = _ClassShares(estimator.classes_)
        scores = raw_scores(leaves, self._shares, len(traced.classes))[None]
        blank = np.zeros(scores.shape[:2], dtype=bool)
        self._predicted, self._proba = traced.head.predict_with_proba(scores, blank)
        self.rounded = False
        """Whether any threshold so far has been rounded."""
        self._short: dict[str, bool] = {}
        self._X: Any = None
        self._truth: Array = np.empty(0, dtype=int)
        if traced.training:
            X, self._truth = traced.rows()
            self._X = X.tocsc() if sparse.issparse(X) else X

    def nodes(self) -> Iterator[tuple[TreeNode, Rule | None]]:
        waiting, number = [_Path(0, np.arange(len(self._truth)))], 0
        while waiting:
            path = waiting.pop()
            if (split := self._split(path.node)) is None:
                number += 1
                yield TreeNode(path.depth, path.answer, rule=number), self._rule(number, path)
                continue
            question, branches = self._branches(path, split)
            yield TreeNode(path.depth, path.answer, question), None
            waiting += reversed(branches)

    def _branches(self, path: _Path, split: _Split) -> tuple[str, list[_Path]]:
        """What a split tests, and the paths to those of its children that some row can reach."""
        source, place = self._traced.features.at(split.feature)
        width = len(split.children)
        tests: list[Any] = branch_conditions(source, place, split.route, split.threshold, width)
        if isinstance(source, NumberFeature) and self._has_short_cells(source.column):
            exact, tests = tests, [test.rounded() for test in tests]
            self.rounded |= tests != exact
        subject, taken = tests[0].subject, split.route(self._values(split.feature, path.rows))
        # Only a feature that can be missing is ever shared: not an imputed one, nor an indicator.
        shared = len(split.shares) > 0 and not any(test.missing for test in tests)
        shared = shared and subject in self._traced.names.model.schema.names("number", "category")
        paths = []
        for group in self._alike(split, tests):
            test, share = tests[group[0]], float(split.shares[group].sum()) if shared else 0.0
            for other in group[1:]:
                test |= tests[other]
            whole = path.conditions[subject] & test if subject in path.conditions else test
            if whole or share:
                gaps = {subject: path.if_missing.get(subject, 1.0) * share} if shared else {}
                paths.append(
                    _Path(
                        split.children[group[0]],
                        path.rows[np.isin(taken, group)],
                        path.depth + 1,
                        replace(test, missing=whole.missing).answer(self._traced.names),
                        path.conditions | {subject: whole},
                        path.if_missing | gaps,
                    )
                )
        return subject, paths

    def _has_short_cells(self, column: str) -> bool:
        """Whether training shows that this column's thresholds need no more than a few digits."""
        if (training := self._traced.training) and column not in self._short:
            values = training.dataset.features[column].dropna().unique()
            self._short[column] = all(is_short(float(value)) for value in values)
        return self._short.get(column, False)

    def _alike(self, split: _Split, tests: list[Any]) -> list[list[int]]:
        """The branches in groups. Categories whose leaves answer the same are one branch."""
        groups: dict[object, list[int]] = {}
        for branch, child in enumerate(split.children):
            joins = isinstance(tests[branch], Among) and len(tests) > 2 and not self._split(child)
            groups.setdefault(self._shares[child].tobytes() if joins else child, []).append(branch)
        return list(groups.values())

    def _values(self, feature: int, rows: Array) -> Array:
        if self._X is None:
            return np.empty(0)
        if sparse.issparse(self._X):
            return self._X[:, [feature]].toarray()[rows, 0]
        return self._X[rows, feature].astype(float)

    def _rule(self, number: int, path: _Path) -> Rule:
        traced, code = self._traced, self._predicted[path.node]
        texts = (condition.text(traced.names) for condition in path.conditions.values())
        votes = zip(traced.estimator.classes_, self._shares[path.node].tolist(), strict=True)
        known = traced.training is not None
        return Rule(
            number,
            tuple(filter(None, texts)),
            traced.classes[code],
            float(self._proba[path.node, code]),
            len(path.rows) if known else None,
            int((self._truth[path.rows] == code).sum()) if known else None,
            {traced.classes[own]: share for own, share in votes if share},
            path.if_missing,
        )


def _binary_split(tree: BinaryTree, node: int) -> _Split | None:
    if tree.left[node] < 0:
        return None
    threshold, children = float(tree.threshold[node]), [tree.left[node], tree.right[node]]

    def route(values: Array) -> Array:
        return np.where(np.isnan(values), not tree.missing_left[node], values > threshold) * 1

    return _Split(tree.feature[node], threshold, route, children, np.empty(0))


def _c45_split(tree: Any, node: int) -> _Split | None:
    if not (width := int(tree.width[node])):
        return None
    threshold, children = float(tree.threshold[node]), tree.first[node] + np.arange(width)

    def route(values: Array) -> Array:
        if np.isnan(threshold):
            return np.where(is_code(values, width), values, -1).astype(int)
        return np.where(np.isnan(values), -1, values > threshold)

    sizes = tree.counts[children].sum(axis=1)
    shares = sizes / sizes.sum() if sizes.any() else np.full(width, 1 / width)
    return _Split(tree.feature[node], threshold, route, children.tolist(), shares)


def _in_double(fitted: Any) -> BinaryTree:
    """scikit-learn's tree, which rounds values to single precision, as one that does not."""
    exact = [
        last_true(lambda cell, most=most: float(np.float32(cell)) <= most)  # type: ignore[misc]
        for most in fitted.tree_.threshold.tolist()
    ]
    return BinaryTree.of(fitted, np.array(exact))


def _reweighting(traced: TracedClassifier) -> str:
    """What the head does to C4.5's summed votes before a class is chosen, if anything."""
    shifts = traced.head.bias + traced.head.offsets
    if not np.ptp(shifts):
        return ""
    factors = np.exp((shifts - shifts.min()) / traced.sharpness)
    listed = ", ".join(f"{c} by {f:.6g}" for c, f in zip(traced.classes, factors, strict=True))
    return f" Before choosing, add {SMALLEST_SHARE:g} to each sum, and multiply {listed}."
