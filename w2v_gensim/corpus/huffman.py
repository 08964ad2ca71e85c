"""Huffman trees, stored as gensim stores them: a `code` and a `point` array for each word."""

from itertools import pairwise

import numpy as np

from ..vectors.arrays import Array


def extend_tree(counts: Array, codes: Array, points: Array, old_count: int) -> None:
    """Give paths to the words after the first `old_count`, in place, and keep the existing nodes.

    The new words form a subtree with one old word, in place of that word's leaf.
    """
    # Choose the leaf that adds the least cost: its depth for the new words, theirs for itself.
    old, new = counts[:old_count].clip(min=1), counts[old_count:].sum()
    depths = np.fromiter(map(len, codes[:old_count]), np.int64, old_count)
    leaf = int(np.argmin(depths * new + old * np.log2(1 + new / old)))
    rows = np.r_[leaf, old_count : len(counts)]
    prefix_code, prefix_point = np.array(codes[leaf], np.uint8), np.array(points[leaf], np.uint32)
    for row, code, point in zip(rows, *build_tree(counts[rows]), strict=True):
        codes[row] = np.concatenate([prefix_code, code])
        points[row] = np.concatenate([prefix_point, point + np.uint32(old_count - 1)])


def build_path_matrix(codes: Array, points: Array) -> Array:
    """Return [words, longest path] int32 entries of `2 * node + code`, padded with -1."""
    lengths = np.fromiter(map(len, codes), np.int64, len(codes))
    paths = np.full((len(codes), int(lengths.max(initial=1))), -1, np.int32)
    entries = 2 * np.concatenate(points.tolist()) + np.concatenate(codes.tolist())
    paths[np.arange(paths.shape[1]) < lengths[:, None]] = entries
    return paths


def build_tree(counts: Array) -> tuple[Array, Array]:
    """Return object arrays of each word's code and points, from the root down."""
    word_count = len(counts)
    parents, sides = _merge_nodes(counts)
    # Ascend from all leaves at once, a level at a time.
    levels, active_leaves, current = [], np.arange(word_count), np.arange(word_count)
    while len(active_leaves := active_leaves[below := parents[current] >= 0]):
        current = current[below]
        levels.append((active_leaves, sides[current], current := parents[current]))
    depths = np.zeros(word_count, np.int64)
    for active_leaves, _, _ in levels:
        depths[active_leaves] += 1
    ends = np.cumsum(depths)
    code, point = np.empty(depths.sum(), np.uint8), np.empty(depths.sum(), np.uint32)
    for height, (active_leaves, side, node) in enumerate(levels, 1):
        code[ends[active_leaves] - height], point[ends[active_leaves] - height] = (
            side,
            node - word_count,
        )
    spans = [slice(*span) for span in pairwise([0, *ends.tolist()])]
    return (
        np.fromiter(map(code.__getitem__, spans), object, word_count),
        np.fromiter(map(point.__getitem__, spans), object, word_count),
    )


def _merge_nodes(counts: Array) -> tuple[Array, Array]:
    """Return each leaf's and then each node's parent (-1 for the root), and its side of it."""
    word_count = len(counts)
    order = np.argsort(counts, kind="stable")
    # Leaves in order and nodes as they are created both ascend, so the minimum is at either front.
    leaves, nodes = [*counts[order].clip(min=1e-9).tolist(), np.inf], [np.inf] * word_count
    leaf = node = 0
    merged = []
    for parent in range(word_count - 1):
        weight = 0.0
        for _ in range(2):
            if leaves[leaf] <= nodes[node]:
                weight, leaf = weight + leaves[leaf], leaf + 1
                merged.append(leaf - 1)
            else:
                weight, node = weight + nodes[node], node + 1
                merged.append(word_count + node - 1)
        nodes[parent] = weight
    children = np.r_[order, word_count : 2 * word_count][np.array(merged, np.int64)]
    parents, sides = np.full(2 * word_count, -1), np.zeros(2 * word_count, np.uint8)
    parents[children], sides[children] = np.divmod(np.arange(len(children)) + 2 * word_count, 2)
    return parents, sides
