"""Which rows have one origin: copies of a row or of its text, and the visits of one person.

A model that has seen one such row recognises the others, so they must stay on one side of every
split. The same search serves within a file and between a model's rows and a later file.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pilah.datasets.audit.origins import graphs, identifiers, jitter, texts
from pilah.datasets.audit.origins.likeness import CodedColumns, alike
from pilah.datasets.audit.origins.measurements import fixed_between_visits
from pilah.datasets.audit.origins.traces import LABEL, codes_of, of_kind
from pilah.records import Array, Dataset


@dataclass(frozen=True, eq=False)
class Links:
    """Pairs of rows that have one origin, as arrays of shape (2, pairs)."""

    copies: Array
    visits: Array
    identifiers: tuple[str, ...] = ()
    """The traces that identify a person."""
    measurements: tuple[str, ...] = ()
    """Failing those, the traces that stay fixed between a person's visits."""


def links_among(traces: pd.DataFrame, start: int = 0) -> Links:
    """The links between rows. Those among the rows before `start` may be left out."""
    numbers, written = of_kind(traces, "number"), of_kind(traces, "text")
    table = CodedColumns(
        {name: codes_of(traces[name]) for name in numbers},
        {name: codes_of(traces[name]) for name in of_kind(traces, "category", "date")},
        codes_of(traces[LABEL]),
        of_kind(traces, "date"),
    )
    # Beside a text, rows with the same author or product are one origin only if they share labels.
    judged = CodedColumns({}, {}, table.labels) if written else table
    visits, named, unnamed = [graphs.NO_LINKS], list[str](), np.ones(len(traces), bool)
    for name in of_kind(traces, *identifiers.KINDS):
        keys = codes_of(traces[name])
        if (links := identifiers.links_by(keys, name.partition(":")[0], judged, start)).size:
            visits, named, unnamed = [*visits, links], [*named, name], unnamed & (keys < 0)
    links, fixed = fixed_between_visits(table) if unnamed.any() else (graphs.NO_LINKS, ())
    # Measurements can coincide, so they speak only for people of whom some row has no identifier.
    sets = graphs.components(links, len(traces))
    linked = np.hstack([*visits, links[:, np.isin(sets[links[0]], sets[unnamed])]])

    copies = [graphs.NO_LINKS]
    for name in written:
        links = texts.near_copies(traces[name].to_numpy(), start)
        # A further text that repeats may be only the setting, such as a product's description.
        if name == written[0] or _share_labels(links, judged):
            copies.append(links)
    if not written and not linked.size:
        copies.append(jitter.near_copies(traces[numbers]))
    return Links(np.hstack(copies), linked, tuple(named), fixed)


def _share_labels(links: Array, table: CodedColumns) -> bool:
    strangers = np.array([links[0], np.random.default_rng(0).permutation(links[1])])
    return alike(links, strangers, table, (), 0.3)


def origin_hashes(twins: Array, links: Links) -> Array:
    """For each row, the twin hash of the first row of its origin, which outlasts added rows."""
    if not links.copies.size + links.visits.size:
        return twins
    copies = graphs.joined(twins, links.copies, len(twins))
    if links.visits.size:
        copies = merged(graphs.components(links.visits, len(twins)), copies)
    return twins[graphs.first_of_each(copies)]


def merged(keys: Array, others: Array) -> Array:
    """A number for each row, shared by rows with equal `keys` or equal `others`.

    Equal `keys` always stay together. Where `others` would chain many of them into one large set,
    as rows that are equal by chance do to people, they join none of those.
    """
    keys, others = pd.factorize(keys)[0], pd.factorize(others)[0]
    sets = graphs.components(keys[graphs.links_within(others)], keys.max() + 1)[keys]
    largest = np.zeros(sets.max() + 1, dtype=np.int64)
    np.maximum.at(largest, sets, np.maximum(np.bincount(keys)[keys], np.bincount(others)[others]))
    chained = np.bincount(sets) > np.maximum(2 * largest, graphs.longest_chain(len(keys)))
    return np.where(chained[sets], len(largest) + keys, sets)


def seen(rows: Dataset, twins: Array, groups: Array | None, traces: pd.DataFrame | None) -> Array:
    """Which rows have the origin or the group of a known row, given what is kept of those."""
    found = np.isin(rows.twins, twins)
    # In a table of few distinct rows, any new file repeats old rows by chance. They are the old
    # rows only if all of those are there.
    if rows.schema.by_row and not np.isin(twins, rows.twins).all():
        found[:] = False
    if rows.groups is not None and groups is not None:
        found |= np.isin(rows.groups, groups)
    if rows.traces is None or traces is None:
        return found if rows.origins is None else np.isin(rows.origins, rows.origins[found])
    if not found.all():
        found[~found] = _recognised(traces, rows.traces[~found])
    return found


def _recognised(known: pd.DataFrame, later: pd.DataFrame) -> Array:
    both = pd.concat([known, later], join="inner", ignore_index=True)
    links = links_among(both, len(known))
    sets = graphs.components(np.hstack([links.copies, links.visits]), len(both))
    return np.isin(sets[len(known) :], sets[: len(known)])
