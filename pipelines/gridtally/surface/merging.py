"""Merging linked nodes, a whole round at a time."""

import numpy as np

from gridtally.kit.arrays import Array


def merge_round(count: int, low: Array, high: Array) -> tuple[Array, Array, Array, Array]:
    """Points each node at the lowest of itself and its neighbours, and follows the pointers to their ends.

    The links run from `low` to `high`. Gives each node's group, each group's lowest node, and the links that are left
    between groups. Groups keep the order of their lowest nodes.
    """
    parents = np.arange(count)
    np.minimum.at(parents, high, low)
    roots = np.flatnonzero(parents == np.arange(count))
    while not np.array_equal(parents, further := parents.take(parents)):
        parents = further.take(further)
    further[roots] = np.arange(len(roots))
    groups = further.take(parents)
    low, high = groups.take(low), groups.take(high)
    left = np.flatnonzero(low != high)
    low, high = low.take(left), high.take(left)
    return groups, roots, np.minimum(low, high), np.maximum(low, high)


def distinct_links(low: Array, high: Array) -> tuple[Array, Array]:
    """The links once each, in order. Nodes are below 2**31."""
    keys = np.sort(low << 32 | high)
    keys = keys.compress(np.diff(keys, prepend=-1) != 0)
    return keys >> 32, keys & 0xFFFFFFFF
