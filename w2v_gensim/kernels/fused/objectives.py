"""The loss of each objective on one tile, and its gradient in the hidden and output rows."""

import math

from ...jit import jit, jit_inline
from ..arguments import NODES, OUTPUTS, TILE_SIZE
from .linalg import gather_rows, multiply, transpose_tile
from .microkernels import BLOCK_ROWS, dot_rows
from .optimizer import accumulate_gradients
from .planning import measure_path
from .pointers import Pointer
from .simd import (
    LANES,
    Vector,
    absolute,
    broadcast,
    exp,
    load,
    log,
    maximum,
    store,
    sum_lanes,
    where_less,
)
from .windows import (
    BAND_STRIDES,
    TRANSPOSED_BAND_STRIDES,
    Tile,
    clear_band_margins,
    get_target_range,
)
from .workspace import BAND_MARGIN, StepContext


@jit_inline
def compute_logistic_loss(x: Vector) -> tuple[Vector, Vector]:
    """Return softplus(x) and its derivative, sigmoid(x)."""
    exponential = exp(0.0 - absolute(x))
    return maximum(x, 0.0) + log(exponential + 1.0), where_less(x, 0.0, exponential, 1.0) / (
        exponential + 1.0
    )


@jit
def backpropagate_sampled(
    context: StepContext,
    tile: Tile,
    candidate_rows: Pointer,
    hidden: Pointer,
    d_hidden: Pointer,
) -> float:
    """Return the loss of a softmax or of negative sampling, and overwrite `d_hidden`."""
    workspace, dimensions, config = context.workspace, context.dimensions, context.config
    parameters, tables = context.parameters, context.tables
    weights, queue = parameters[OUTPUTS].weights, workspace.prefetch_queue
    size, width, count = dimensions.vector_size, dimensions.width, dimensions.candidate_count
    logits, length, is_softmax = workspace.logits, tile.center_count, config.negative == 0
    # Skip-gram's targets are the window's tokens. CBOW's are a band of radius 0: the centers.
    radius, target_weights = 0, workspace.has_context
    if config.skip_gram:
        radius, target_weights = tile.radius, workspace.pair_weights + BAND_MARGIN
    first, target_count = get_target_range(tile, config)
    target_rows, d_scores = workspace.rows + first, workspace.d_scores + BAND_MARGIN
    first -= tile.radius - radius  # As a position in that band.
    candidate_bias, target_bias = workspace.bias, workspace.bias + count
    if is_softmax:
        for k in range(count):
            is_padding = dimensions.is_full_softmax and k >= dimensions.word_count
            candidate_bias[k] = -math.inf if is_padding else tables.bias[candidate_rows[k]]
        for t in range(target_count):
            target_bias[first + t] = tables.bias[target_rows[t]]
    gather_rows(workspace.candidates, weights, candidate_rows, count, size, width)
    transpose_tile(workspace.hidden_transposed, hidden, length, width)
    shape, dense = (count, size, TILE_SIZE), (count + TILE_SIZE, count + TILE_SIZE + size)
    multiply(
        queue,
        logits,
        workspace.candidates,
        (width, 1),
        workspace.hidden_transposed,
        shape,
        dense,
        False,
    )
    gather_rows(workspace.outputs + first * width, weights, target_rows, target_count, size, width)
    clear_band_margins(d_scores, radius)

    loss = broadcast(0.0)
    for i in range(0, length, LANES):
        column, log_partition, partition = logits + i, broadcast(0.0), broadcast(0.0)
        if is_softmax:
            highest = load(column, 0) + candidate_bias[0]
            for k in range(1, count):
                highest = maximum(load(column, k * TILE_SIZE) + candidate_bias[k], highest)
            for k in range(count):
                exponential = exp(load(column, k * TILE_SIZE) + candidate_bias[k] - highest)
                store(column, k * TILE_SIZE, exponential)
                partition = partition + exponential
            log_partition = highest + log(partition)
        error, total_weight = broadcast(0.0), broadcast(0.0)
        for j in range(2 * radius + 1):
            weight, d_score = load(target_weights, j * TILE_SIZE + i), broadcast(0.0)
            if sum_lanes(weight) > 0:
                targets = workspace.outputs + (i + j) * width
                score = dot_rows(hidden + i * width, width, targets, width)
                margin = log_partition - score - load(target_bias, i + j)
                if dimensions.is_full_softmax:  # The partition already includes the target.
                    target_loss, probability = margin, broadcast(1.0)
                else:
                    target_loss, probability = compute_logistic_loss(margin)
                d_score, loss = d_score - weight * probability, loss + weight * target_loss
            store(d_scores, j * TILE_SIZE + i, d_score)
            error, total_weight = error - d_score, total_weight + weight
        if is_softmax:
            scale = error / partition
            for k in range(count):
                store(column, k * TILE_SIZE, load(column, k * TILE_SIZE) * scale)
        else:
            scale = total_weight * (config.negative / count)
            for k in range(count):
                candidate_loss, probability = compute_logistic_loss(load(column, k * TILE_SIZE))
                store(column, k * TILE_SIZE, probability * scale)
                loss = loss + candidate_loss * scale

    shape = length, count, width
    multiply(queue, d_hidden, logits, (1, TILE_SIZE), workspace.candidates, shape, dense, False)
    shape = length, length + 2 * radius, width
    multiply(
        queue, d_hidden, d_scores, BAND_STRIDES, workspace.outputs, shape, (0, 2 * radius), True
    )
    shape, limits = (length + 2 * radius, length, width), (2 * radius, 0)
    multiply(
        queue, workspace.d_outputs, d_scores, TRANSPOSED_BAND_STRIDES, hidden, shape, limits, False
    )
    d_targets = workspace.d_outputs + first * width
    accumulate_gradients(context, OUTPUTS, target_rows, d_targets, target_count)
    shape = count, length, width
    multiply(queue, workspace.candidates, logits, (TILE_SIZE, 1), hidden, shape, dense, False)
    accumulate_gradients(context, OUTPUTS, candidate_rows, workspace.candidates, count)
    return sum_lanes(loss)


@jit
def backpropagate_hierarchical(
    context: StepContext,
    tile: Tile,
    hidden: Pointer,
    d_hidden: Pointer,
) -> float:
    """Return the loss of the hierarchical softmax, and add to `d_hidden`.

    Skip-gram's pairs are symmetric, so each token of a window predicts the center, and they all
    share one path. `hidden` then holds the span. In CBOW, it holds one row for each center.
    """
    workspace, dimensions, config = context.workspace, context.dimensions, context.config
    parameters, tables = context.parameters, context.tables
    weights, queue = parameters[NODES].weights, workspace.prefetch_queue
    size, width, logits = dimensions.vector_size, dimensions.width, workspace.logits
    radius, pair_weights = 0, workspace.has_context
    if config.skip_gram:
        radius, pair_weights = tile.radius, workspace.pair_weights + BAND_MARGIN
    nodes, signs, loss = workspace.nodes, workspace.signs, broadcast(0.0)
    for i in range(tile.center_count):
        path = tables.paths + workspace.rows[tile.radius + i] * dimensions.path_length
        depth = measure_path(path, dimensions.path_length)
        stride = (depth + LANES - 1) // LANES * LANES
        for p in range(0, stride, LANES):
            store(signs, p, broadcast(0.0))
        for p in range(depth):
            nodes[p], signs[p] = path[p] >> 1, 1 - 2 * (path[p] & 1)
        gather_rows(workspace.outputs, weights, nodes, depth, size, width)

        first, stop = 0, 2 * radius + 1
        while first < stop and not pair_weights[first * TILE_SIZE + i]:
            first += 1
        while first < stop and not pair_weights[(stop - 1) * TILE_SIZE + i]:
            stop -= 1
        offset, row_count = (i + first) * width, stop - first
        for j in range(row_count + BLOCK_ROWS - 1):
            weight = pair_weights[(first + j) * TILE_SIZE + i] if j < row_count else 0.0
            for p in range(0, stride, LANES):
                d_logit = broadcast(0.0)
                if weight:
                    sign, row = load(signs, p), hidden + (offset + j * width)
                    score = dot_rows(row, 0, workspace.outputs + p * width, width)
                    node_loss, probability = compute_logistic_loss(0.0 - sign * score)
                    loss = loss + node_loss * absolute(sign) * weight
                    d_logit = d_logit - probability * sign * weight
                store(logits, j * stride + p, d_logit)

        shape, dense = (row_count, depth, width), (depth + row_count, depth + row_count)
        multiply(
            queue, d_hidden + offset, logits, (stride, 1), workspace.outputs, shape, dense, True
        )
        shape = depth, row_count, width
        multiply(
            queue, workspace.d_outputs, logits, (1, stride), hidden + offset, shape, dense, False
        )
        accumulate_gradients(context, NODES, nodes, workspace.d_outputs, depth)
    return sum_lanes(loss)
