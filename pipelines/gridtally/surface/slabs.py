"""Surveying one slab: its faces, its gaps, and the chambers and passages that the flood will go through.

Taken in order, the rods form one line in which runs of solid and of air alternate. A run of air within a row is a
gap; one that leaves its row is outside. Counting the ends of solid runs up to a bit therefore names the air after it,
and two rows' air is linked after each place where their combined solid ends. Nothing is searched, and no step makes a
row per voxel or per cell of air.

Nodes are numbered 0 for the outside, then the gaps of the halo, then the slab's own.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from gridtally.kit.arrays import Array, offsets
from gridtally.surface import bits as bit_tricks
from gridtally.surface.faces import Grid, joined, positions
from gridtally.surface.merging import distinct_links, merge_round

MERGE_ROUNDS = 2  # they only shrink the graph; what is outside is for the recursive query alone to decide


class Slab(NamedTuple):
    """Several whole inputs, or some planes of one."""

    rods: pl.DataFrame
    halo: int = 0  # how many of the rods are the last plane of the slab before, which are there to be linked to
    from_z: int | None = None  # the first plane, unless it is the input's first
    to_z: int | None = None  # the next slab's first plane


@dataclass
class Survey:
    """Chambers are numbered from 1 for each input. A seam leads from a gap of the halo to a chamber, or to 0."""

    face_counts: dict[str, Array]
    gaps: dict[str, Array]
    chambers: dict[str, Array]
    passages: dict[str, Array]
    seams: tuple[Array, Array]  # gaps are counted back from the end of the slab before: -1 is its last
    earlier_chambers: int = 0  # of the same input, in the slabs before


class _Gaps(NamedTuple):
    node_of_run: Array  # by the number of solid runs that end before it
    spans: Array  # by node: its first x and the x past it
    rods: Array  # by node: a rod of its row
    halo: int  # the last node that is not the slab's own
    solid_runs: Array  # how many end before each rod


class _Links(NamedTuple):
    """The links between rows that are one step apart."""

    vented: Array  # gaps that touch the outside
    low: Array  # with `high`, pairs of gaps that touch
    high: Array


def survey(slab: Slab, boxes: Array, connectivity: int) -> Survey:
    """`boxes` has each input's least and greatest x, y and z in the column of its number."""
    columns = {series.name: series.to_numpy() for series in slab.rods}
    grid = Grid.of(columns)
    numbers = np.arange(columns["input"][0], int(columns["input"][-1]) + 1, dtype=np.uint16)
    bounds = [(number - int(numbers[0])) * grid.input for number in (*numbers.tolist(), int(numbers[-1]) + 1)]
    # A face belongs to the slab that holds the plane above it.
    if slab.from_z is not None:
        bounds[0] = (slab.from_z - grid.first_z) * grid.plane
    if slab.to_z is not None:
        bounds[-1] = min(bounds[-1], (slab.to_z - grid.first_z) * grid.plane)
    rod_bounds = positions(grid.keys, bounds)

    gaps = _gaps(columns, joined(grid.keys), slab.halo)
    exposed = {"x": 2 * np.diff(gaps.solid_runs.take(rod_bounds))}
    links = {}
    steps = {"y": grid.row, "z": grid.plane}
    if connectivity == 26:
        steps |= {"edge behind": grid.plane - grid.row, "edge ahead": grid.plane + grid.row}
    for direction, step in steps.items():
        keys, below, above = grid.faces(step)
        owned = positions(keys, bounds)
        own = slice(owned[0], owned[-1])
        links[direction] = _linked(below, above, joined(keys), own, gaps, corners=connectivity == 26)
        if direction in ("y", "z"):
            exposed[direction] = _sums(np.bitwise_count(below ^ above), owned)
    return _chambers(columns, gaps, links, _face_counts(columns, numbers, rod_bounds, exposed, boxes))


def _gaps(columns: dict[str, Array], is_joined: Array, halo_rods: int) -> _Gaps:
    bits = columns["bits"]
    solid_runs = offsets(np.bitwise_count(bits & ~bit_tricks.next_voxels(bits, is_joined)))
    new_row = np.zeros(len(bits) - 1, bool)
    for axis in ("input", "z", "y"):
        new_row |= columns[axis][1:] != columns[axis][:-1]
    is_gap = np.ones(solid_runs[-1] + 1, bool)
    is_gap[solid_runs[1:].take(np.flatnonzero(new_row))] = is_gap[-1] = False
    runs = np.flatnonzero(is_gap)  # with run 0, which stands for the outside
    node_of_run = np.zeros(len(is_gap), np.intp)
    node_of_run[runs] = np.arange(len(runs))
    halo = int(np.searchsorted(runs, solid_runs[halo_rods], side="right")) - 1
    return _Gaps(node_of_run, *bit_tricks.air_runs(bits, columns["x"], is_joined, runs), halo, solid_runs)


def _linked(below: Array, above: Array, is_joined: Array, owned: slice, gaps: _Gaps, *, corners: bool) -> _Links:
    next_below, next_above = (bit_tricks.next_voxels(side, is_joined) for side in (below, above))
    ends_below, ends_above = below & ~next_below, above & ~next_above
    marks = (below | above) & ~(next_below | next_above)
    if corners:  # air that starts just where the other row's air stops touches it at a corner
        marks |= (ends_below & ~above) | (ends_above & ~below)
    marks[: owned.start] = marks[owned.stop :] = 0
    peeler = bit_tricks.Peeler(marks)
    sides = [
        (ends.take(peeler.order), offsets(np.bitwise_count(ends)).take(peeler.order), np.empty(peeler.total, np.intp))
        for ends in (ends_below, ends_above)
    ]
    for some, results, masks in peeler.rounds():
        for ends, ends_before, runs in sides:
            np.add(ends_before[some], np.bitwise_count(ends[some] & masks), out=runs[results])
    low, high = (gaps.node_of_run.take(runs) for _, _, runs in sides)
    low_is_gap, high_is_gap = low > 0, high > 0
    vents, inner = np.flatnonzero(low_is_gap != high_is_gap), np.flatnonzero(low_is_gap & high_is_gap)
    return _Links(low.take(vents) + high.take(vents), low.take(inner), high.take(inner))


def _contacts(gaps: _Gaps, links: _Links) -> Array:
    """The faces through which each link passes."""
    low, high = gaps.spans.take(links.low, axis=0), gaps.spans.take(links.high, axis=0)
    overlaps: Array = np.minimum(low[:, 1], high[:, 1]) - np.maximum(low[:, 0], high[:, 0])
    return overlaps.view(np.uint32).astype(np.int64)


def _chambers(
    columns: dict[str, Array], gaps: _Gaps, links: dict[str, _Links], face_counts: dict[str, Array]
) -> Survey:
    """Merges neighbouring gaps. The outside and the halo take no part, so they keep their numbers."""
    own = slice(gaps.halo + 1, None)
    low = np.concatenate([some.low for some in links.values()])
    high = np.concatenate([some.high for some in links.values()])
    seams = np.flatnonzero(low <= gaps.halo)
    seam_gaps, seam_targets = low.take(seams), high.take(seams)
    low[seams] = seam_targets  # a link to itself merges nothing
    group_of, lowest, low, high = merge_round(len(gaps.rods), low, high)
    for _ in range(MERGE_ROUNDS - 1):
        groups, roots, low, high = merge_round(len(lowest), low, high)
        group_of, lowest = groups.take(group_of), lowest.take(roots)
    input_of = columns["input"].take(gaps.rods.take(lowest))
    firsts = np.searchsorted(input_of[own], np.arange(int(columns["input"][-1]) + 1, dtype=np.uint16)) + gaps.halo
    chamber_of = (np.arange(len(lowest)) - firsts.take(input_of)).astype(np.uint32)

    is_vented = np.zeros(len(lowest), bool)
    for some in links.values():
        is_vented[group_of.take(some.vented)] = True
    vented, halo_vented = np.flatnonzero(is_vented[own]) + own.start, np.flatnonzero(is_vented[: own.start])
    low, high = distinct_links(low, high)
    targets = np.concatenate([vented, high])

    contacts = {axis: np.zeros(len(lowest), np.int64) for axis in "yz"}
    for axis, sums in contacts.items():
        np.add.at(sums, group_of.take(links[axis].high), _contacts(gaps, links[axis]))
    starts, stops = gaps.spans[own].T
    return Survey(
        face_counts=face_counts,
        gaps={
            **{axis: columns[axis].take(gaps.rods[own]) for axis in ("input", "z", "y")},
            "x": starts.copy(),
            "length": (stops - starts).view(np.uint32),
            "chamber": chamber_of.take(group_of[own]),
        },
        chambers={"input": input_of[own], "chamber": chamber_of[own]}
        | {f"{axis}_contacts": counts[own] for axis, counts in contacts.items()},
        passages={
            "input": input_of.take(targets),
            "source": np.concatenate([np.zeros(len(vented), np.uint32), chamber_of.take(low)]),
            "target": chamber_of.take(targets),
        },
        seams=(
            np.concatenate([seam_gaps, halo_vented]) - own.start,
            np.concatenate([chamber_of.take(group_of.take(seam_targets)), np.zeros(len(halo_vented), np.uint32)]),
        ),
    )


def _face_counts(
    columns: dict[str, Array], numbers: Array, bounds: Array, exposed: dict[str, Array], boxes: Array
) -> dict[str, Array]:
    bits, counts = columns["bits"], np.bitwise_count(columns["bits"])
    box = boxes[:, numbers]
    lows, highs = np.split(box if len(numbers) == 1 else box.repeat(np.diff(bounds), axis=1), 2)
    # No voxel lies past the greatest x, so shifting a rod down to there leaves at most that one bit.
    at_greatest_x = (bits >> (highs[0] - columns["x"]).view(np.uint32)).astype(np.uint8)
    on_border = {"x": (bits.astype(np.uint8) & (columns["x"] == lows[0])) + at_greatest_x}
    for place, axis in ((1, "y"), (2, "z")):
        on_border[axis] = counts * (columns[axis] == lows[place]) + counts * (columns[axis] == highs[place])
    return {
        "input": np.tile(numbers, 3),
        "axis": np.arange(3).repeat(len(numbers)),
        "voxels": np.tile(_sums(counts, bounds), 3),
        "exposed": np.concatenate([exposed[axis] for axis in "xyz"]),
        "border": np.concatenate([_sums(on_border[axis], bounds) for axis in "xyz"]),
    }


def _sums(values: Array, bounds: Array) -> Array:
    """The sums between consecutive bounds."""
    sums, filled = np.zeros(len(bounds) - 1, np.int64), np.diff(bounds) > 0
    sums[filled] = np.add.reduceat(values[: bounds[-1]], bounds[:-1][filled], dtype=np.int64)
    return sums
