"""Growing and applying trees on sparse rows, compiled by Numba when this module is imported.

A split on a word takes a few rows off a node and leaves the rest together, so a tree of texts is
made of long paths. A path's rows are indexed by column once, at its top. Each split then takes only
the rows of its smaller side out of the index, and they start a path of their own later. A row is
thus indexed at most log2(rows) times, however deep the tree, and a node costs no more than the
values that it holds in the columns drawn for it.
"""

import math
from typing import Any

import numpy as np
from scipy import sparse

from pilah.models.classifiers.forest.arrays import NODE, SHARE, Matrix, Rules, Workspace
from pilah.models.classifiers.jit import compiled_for, inner
from pilah.records import Array

_int: Any = np.int64
"""Widens a field, which `int` would leave as it is. One type for a variable compiles faster."""

_LEAST_GAP = np.float32(1e-7)
"""As in scikit-learn, values no further apart than this count as equal."""


@inner
def _advanced(state: Any) -> Any:
    """The next state of Knuth's linear congruential generator. Only its high bits are good."""
    return state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)


@inner
def _random(space: Workspace) -> float:
    """A random number from 0 up to 1."""
    state = space.random[0] = _advanced(space.random[0])
    return _int(state >> np.uint64(11)) * 2.0**-53


@inner
def _index(matrix: Matrix, space: Workspace, size: int) -> int:
    """Link the values of the first `size` rows in `own` by column. Returns how many columns."""
    n_held = 0
    for i in range(size):
        row = space.own[i]
        label, weight = space.rows[row].label, space.rows[row].weight
        for position in range(matrix.indptr[row], matrix.indptr[row + 1]):
            feature = matrix.indices[position]
            column, link = space.columns[feature], space.links[position]
            space.held[n_held] = feature
            n_held += column.count == 0
            column.labels[_int(column.count > 0)] = label
            column.weights[_int(column.labels[0] != label)] += weight
            link.row, link.next = row, column.head
            column.head, column.start = position, -1
            column.size = column.count = column.count + 1
    return n_held


@inner
def _forget(matrix: Matrix, space: Workspace, first: int, count: int) -> int:
    """Take some of `bud_rows` out of their columns' sums. Returns how many columns that empties."""
    emptied = 0
    for i in range(first, first + count):
        row = space.bud_rows[i]
        label, weight = space.rows[row].label, space.rows[row].weight
        for position in range(matrix.indptr[row], matrix.indptr[row + 1]):
            column = space.columns[matrix.indices[position]]
            column.weights[_int(column.labels[0] != label)] -= weight
            column.count -= 1
            emptied += column.count == 0
    return emptied


@inner
def _drop_empty(space: Workspace, n_held: int) -> int:
    """Move the held columns that are empty to the end. Returns how many are left."""
    held, kept = space.held, 0
    for i in range(n_held):
        feature = held[i]
        held[i], held[kept] = held[kept], feature
        kept += space.columns[feature].count > 0
    return kept


@inner
def _keep_cells(source: Array, first: int, last: int, space: Workspace, to: int) -> int:
    """Copy the node's cells from a stretch of `source` into the workspace. Returns their end."""
    for i in range(first, last):
        space.cells[to] = source[i]
        to += space.rows[source[i].row].present
    return to


@inner
def _gather(matrix: Matrix, space: Workspace, feature: int, free: int) -> int:
    """Leave just the node's cells in a column, sorted. Returns the next free place in `cells`."""
    column, cells = space.columns[feature], space.cells
    start = column.start
    if start >= 0:
        if column.size > column.count:
            column.size = _keep_cells(cells, start, start + column.size, space, start) - start
        return free
    first, last = _int(matrix.column_starts[feature]), _int(matrix.column_starts[feature + 1])
    end = free
    if column.size + column.count * column.count // 4 > last - first:
        # Picking them out of the whole column, which is in order, is quicker than sorting them.
        end = _keep_cells(matrix.cells, first, last, space, free)
    else:
        position = column.head
        for _ in range(column.size):
            row, value = space.links[position].row, matrix.data[position]
            position = space.links[position].next
            if space.rows[row].present:
                i = end
                while i > free and cells[i - 1].value > value:
                    cells[i] = cells[i - 1]
                    i -= 1
                cells[i].row, cells[i].value = row, value
                end += 1
    column.start, column.size = free, end - free
    return end


@inner
def _hypergeometric(good: int, total: int, drawn: int, logs: Array, uniform: float) -> int:
    """How many of `drawn` items are among the `good` ones of `total`.

    The outcomes take their shares of `uniform` from the likeliest outwards. `logs` holds the
    logarithms of factorials.
    """
    spare = total - good - drawn
    low = high = (drawn + 1) * (good + 1) // (total + 2)
    ways = logs[good] + logs[total - good] + logs[drawn] + logs[total - drawn] - logs[total]
    below = above = math.exp(
        ways - logs[low] - logs[good - low] - logs[drawn - low] - logs[spare + low]
    )
    mode = low
    uniform -= above
    while uniform > 0 and below + above > 0:
        above *= (good - high) * (drawn - high) / ((high + 1) * (spare + high + 1))
        high += 1
        uniform -= above
        if uniform <= 0:
            return high
        below *= low * (spare + low) / ((good - low + 1) * (drawn - low + 1))
        low -= 1
        uniform -= below
        if uniform <= 0:
            return low
    return mode


@inner
def _term(weight: float, entropy: bool) -> float:
    """A class's part in the sum from which a node's impurity follows."""
    if entropy:
        return weight * math.log(weight) if weight > 0 else 0.0
    return weight * weight


@inner
def _purity(terms: float, weight: float, entropy: bool) -> float:
    """Minus a node's weight times its impurity, but for a part that no split changes."""
    return terms - _term(weight, entropy) if entropy else terms / weight


@inner
def _best_threshold(
    space: Workspace,
    rules: Rules,
    column: Any,
    size: int,
    weight: float,
    terms: float,
    drawn: float,
) -> tuple[float, float]:
    """The highest purity of two children that a gathered column gives, and its threshold.

    The rows that hold zero are never visited: the negative values are taken off the node from the
    lowest up, and then the positive ones from the highest down. Extra trees try only `drawn`.
    """
    cells, outer, entropy = space.cells, space.outer, rules.entropy
    start, count = _int(column.start), _int(column.size)
    best, threshold = -math.inf, 0.0
    for side in range(0 if cells[start].value < 0 else 1, 2):
        step, first = (-1, start + count - 1) if side else (1, start)
        outer_weight, outer_terms, inner_terms, taken = 0.0, 0.0, terms, 0
        while taken < count and cells[first + step * taken].value * step < 0:
            cell = cells[first + step * taken]
            row = space.rows[cell.row]
            before = outer[row.label]
            rest = space.totals[row.label] - before
            outer[row.label] = before + row.weight
            outer_weight += row.weight
            outer_terms += _term(before + row.weight, entropy) - _term(before, entropy)
            inner_terms += _term(rest - row.weight, entropy) - _term(rest, entropy)
            taken += 1

            following: Any = cells[first + step * taken].value if taken < count else np.float32(0)
            if count < size and following * step > 0:
                following = np.float32(0)
            low, high = (following, cell.value) if side else (cell.value, following)
            if rules.random_thresholds:
                wanted, between = low <= drawn < high, drawn
            else:
                wanted, between = high > low + _LEAST_GAP, low / 2 + high / 2
            if (
                wanted
                and rules.min_samples_leaf <= taken <= size - rules.min_samples_leaf
                and rules.min_weight_leaf <= outer_weight <= weight - rules.min_weight_leaf
            ):
                purity = _purity(outer_terms, outer_weight, entropy)
                purity += _purity(inner_terms, weight - outer_weight, entropy)
                if purity > best or (purity == best and between < threshold):
                    best, threshold = purity, between
        for i in range(taken):
            outer[space.rows[cells[first + step * i].row].label] = 0
    return best, threshold


@inner
def _draw(
    space: Workspace,
    tried: int,
    last: int,
    n_held: int,
    gain: float,
    weight: float,
    parent: float,
    rarest: float,
) -> int:
    """Draw held columns into the places from `tried` to `last`, until one may gain over `gain`.

    Returns that one's place, or `last`. Splitting off rows of weight w gains at most
    (w * (weight + parent) - 2 * overlap) / (weight - w) in Gini purity, where `overlap` sums each
    row's weight times its class's total. Most columns are thus never read.
    """
    held, state, shift = space.held, space.random[0], np.uint64(32)
    place, slope = np.uint64(tried), weight + parent + gain
    while place < np.uint64(last):
        state = _advanced(state)
        pick = place + ((state >> shift) * (np.uint64(n_held) - place) >> shift)
        feature = held[pick]
        held[pick], held[place] = held[place], feature
        column = space.columns[feature]
        alike, others = column.weights[0], column.weights[1]
        overlap = alike * space.totals[column.labels[0]] + others * rarest
        if (alike + others) * slope - 2 * overlap > gain * weight or gain <= 0:
            break
        place += np.uint64(1)
    space.random[0] = state
    return _int(place)


@inner
def _best_split(
    matrix: Matrix, space: Workspace, rules: Rules, size: int, n_held: int, free: int
) -> tuple[int, float, int, int]:
    """The node's best feature or -1, its threshold, and the new `n_held` and `free`.

    scikit-learn draws `max_features` of all columns, and then more until one is not constant. Only
    the `n_held` columns can be other than constant, so it is enough to draw how many of those the
    first lot has, and then which.
    """
    weight, terms, rarest = 0.0, 0.0, math.inf
    for label in range(len(space.totals)):
        if space.counts[label]:
            total = space.totals[label]
            weight, terms = weight + total, terms + _term(total, rules.entropy)
            rarest = total if total < rarest else rarest
    parent = _purity(terms, weight, rules.entropy)
    n_columns, held = len(space.columns), space.held
    draws = _hypergeometric(
        n_held, n_columns, rules.max_features, matrix.log_factorials, _random(space)
    )
    best, chosen, threshold, gain, tried = -math.inf, -1, 0.0, 0.0, 0
    while tried < n_held and (draws > 0 or tried == 0):
        last = tried + max(draws, 1)
        tried = _draw(space, tried, last, n_held, gain, weight, parent, rarest)
        if tried == last:
            break
        draws, feature = last - tried - 1, _int(held[tried])
        column = space.columns[feature]
        low = high = np.float32(0)
        if column.count:
            free = _gather(matrix, space, feature, free)
            low = space.cells[column.start].value
            high = space.cells[column.start + column.size - 1].value
            if column.size < size:
                low, high = low if low < 0 else np.float32(0), high if high > 0 else np.float32(0)
        if high <= low + _LEAST_GAP:
            n_held -= 1
            held[tried], held[n_held] = held[n_held], feature
            continue
        tried += 1
        drawn = low + _random(space) * (np.float64(high) - low) if rules.random_thresholds else 0.0
        purity, between = _best_threshold(space, rules, column, size, weight, terms, drawn)
        if purity > best:
            best, chosen, threshold = purity, feature, between
            # The first of equal gains wins, so a column has to promise a little more.
            gain = 0.0 if rules.entropy else (best - parent) * (1 + 1e-9)
    return chosen, threshold, n_held, free


@inner
def _take_smaller_side(
    space: Workspace, column: Any, threshold: float, size: int, n_own: int, top: int
) -> tuple[int, bool, int]:
    """Take the rows of a split's smaller side off the path, and stack them from `top`.

    Returns how many they are, whether they go right, and how many rows `own` now lists.
    """
    rows, stack, right, end = space.rows, space.bud_rows, threshold >= 0, top
    for i in range(column.start, column.start + column.size):
        cell = space.cells[i]
        if (cell.value > threshold) == right:
            rows[cell.row].present, stack[end] = 0, cell.row
            end += 1
    outer = end - top
    if 2 * outer <= size:
        return outer, right, n_own
    # The side that holds zero is the smaller one, so the two change places.
    for i in range(n_own):
        if rows[space.own[i]].present:
            rows[space.own[i]].present, stack[end] = 0, space.own[i]
            end += 1
    for i in range(outer):
        space.own[i] = stack[top + i]
        rows[space.own[i]].present = 1
    for i in range(size - outer):
        stack[top + i] = stack[top + outer + i]
    return size - outer, not right, outer


@inner
def _tally(space: Workspace, listed: Array, first: int, count: int, sign: int) -> None:
    """Add some rows to their classes' totals, or with the sign -1 subtract them."""
    for i in range(first, first + count):
        row = space.rows[listed[i]]
        space.totals[row.label] += sign * row.weight
        space.counts[row.label] += sign


@inner
def _may_split(space: Workspace, rules: Rules, size: int, depth: int) -> bool:
    if depth >= rules.max_depth or size < rules.min_samples_split:
        return False
    for count in space.counts:
        if count:
            return count < size and size >= 2 * rules.min_samples_leaf
    return False


@inner
def _make_leaf(space: Workspace, leaf: Any, n_shares: int) -> int:
    """Turn the totals into the leaf's shares, and clear them. Returns the new number of shares."""
    weight = 0.0
    for label in range(len(space.totals)):
        weight += space.totals[label] if space.counts[label] else 0.0
    leaf.feature, leaf.threshold, leaf.child = -1, 0, n_shares
    for label in range(len(space.totals)):
        if space.counts[label]:
            share = space.shares[n_shares]
            share.label, share.share = label, space.totals[label] / weight
            n_shares += 1
        space.totals[label], space.counts[label] = 0, 0
    leaf.count = n_shares - leaf.child
    return n_shares


@inner
def _lay_out(space: Workspace, n_nodes: int) -> None:
    """Copy the nodes into `laid_out`, depth first."""
    nodes, places = space.nodes, space.places
    # Each node's place first holds the size of its subtree, until its parent has used that.
    for i in range(n_nodes - 1, -1, -1):
        child = nodes[i].child
        places[i] = 1 if nodes[i].feature < 0 else 1 + places[child] + places[child + 1]
    places[0] = 0
    for i in range(n_nodes):
        place, child = places[i], nodes[i].child
        space.laid_out[place] = nodes[i]
        if nodes[i].feature >= 0:
            space.laid_out[place].child = 1 + places[child]
            places[child], places[child + 1] = place + 1, place + 1 + places[child]


_MATRIX = Matrix.of(sparse.csr_array((1, 1), dtype=np.float32))
_SPACE = Workspace.of(_MATRIX, np.zeros(1), 1)


@compiled_for(_MATRIX, _SPACE, Rules(1, 1, 1, 1, 0.0, False, False), np.ones(1))
def grow(matrix: Matrix, space: Workspace, rules: Rules, weights: Array) -> tuple[int, int]:
    """Grow a tree on the rows whose weight is above 0.

    Returns how many nodes it leaves in `space.laid_out`, and how many shares in `space.shares`.
    """
    top = 0
    for row in range(len(weights)):
        space.rows[row].weight, space.bud_rows[top] = weights[row], row
        top += weights[row] > 0
    root = space.buds[0]
    root.node, root.depth, root.size = 0, 0, top
    n_buds, n_nodes, n_shares = 1, 1, 0
    while n_buds:
        n_buds -= 1
        bud = space.buds[n_buds]
        at, depth, size = _int(bud.node), _int(bud.depth), _int(bud.size)
        top -= size
        _tally(space, space.bud_rows, top, size, 1)
        if _may_split(space, rules, size, depth):
            for i in range(size):
                space.own[i] = space.bud_rows[top + i]
                space.rows[space.own[i]].present = 1
            n_own, free, n_empty = size, 0, 0
            n_held = n_indexed = _index(matrix, space, size)
            while True:
                feature, threshold, n_held, free = _best_split(
                    matrix, space, rules, size, n_held, free
                )
                if feature < 0:
                    break
                column, node = space.columns[feature], space.nodes[at]
                taken, right, n_own = _take_smaller_side(space, column, threshold, size, n_own, top)
                _tally(space, space.bud_rows, top, taken, -1)
                node.feature, node.threshold, node.child = feature, threshold, n_nodes
                node.count = 0
                # Rows are float32, and fall on the same side of a threshold that is rounded down.
                if node.threshold > threshold:
                    node.threshold = np.nextafter(node.threshold, np.float32(-math.inf))
                bud = space.buds[n_buds]
                bud.node, bud.depth, bud.size = n_nodes + right, depth + 1, taken
                at, depth, size = n_nodes + 1 - right, depth + 1, size - taken
                n_buds, n_nodes, top = n_buds + 1, n_nodes + 2, top + taken
                if not _may_split(space, rules, size, depth):
                    break
                n_empty += _forget(matrix, space, top - taken, taken)
                if 4 * n_empty > n_held:
                    n_held, n_empty = _drop_empty(space, n_held), 0
            for i in range(n_own):
                space.rows[space.own[i]].present = 0
            for i in range(n_indexed):
                column = space.columns[space.held[i]]
                column.count, column.weights[0], column.weights[1] = 0, 0, 0
        n_shares = _make_leaf(space, space.nodes[at], n_shares)
    _lay_out(space, n_nodes)
    return n_nodes, n_shares


@compiled_for(
    *_MATRIX[:3],
    _MATRIX.data,
    np.zeros(1, NODE),
    np.zeros(1, SHARE),
    np.zeros((2, 2), np.int64),
    np.zeros((2, 2)),
)
def add_shares(
    indptr: Array,
    indices: Array,
    data: Array,
    zeros: Array,
    nodes: Array,
    shares: Array,
    starts: Array,
    sums: Array,
) -> None:
    """Add to `sums` the shares of every leaf that each row of a CSR matrix reaches.

    `starts` has each tree's first node and first share. `zeros` is as long as a row.
    """
    for row in range(len(sums)):
        for i in range(indptr[row], indptr[row + 1]):
            zeros[indices[i]] = data[i]
        for tree in range(len(starts)):
            at = starts[tree, 0]
            while nodes[at].feature >= 0:
                node = nodes[at]
                while node.feature >= 0 and zeros[node.feature] <= node.threshold:
                    at += 1
                    node = nodes[at]
                at += node.child if node.feature >= 0 else 0
            first = starts[tree, 1] + nodes[at].child
            for i in range(first, first + nodes[at].count):
                sums[row, shares[i].label] += shares[i].share
        for i in range(indptr[row], indptr[row + 1]):
            zeros[indices[i]] = 0
