"""The forward and backward pass of CBOW and skip-gram on one tile."""

from ...jit import jit
from ..arguments import INPUTS
from .linalg import gather_rows, multiply
from .objectives import backpropagate_hierarchical, backpropagate_sampled
from .optimizer import accumulate_gradients
from .windows import BAND_STRIDES, TRANSPOSED_BAND_STRIDES, get_input_range, read_tile, weigh_pairs
from .workspace import BAND_MARGIN, StepContext


@jit
def backpropagate_tile(context: StepContext, tile_index: int) -> None:
    """Pass one tile's gradients to the optimizer, and add its loss to the shard's totals."""
    workspace, dimensions, config = context.workspace, context.dimensions, context.config
    parameters, batches, queue = context.parameters, context.batches, workspace.prefetch_queue
    tile = read_tile(batches.codes, batches.tiles + 3 * tile_index)
    workspace.totals[1] += weigh_pairs(workspace, config, batches.codes, tile)
    width, length, radius = dimensions.width, tile.center_count, tile.radius
    span_length, band = length + 2 * radius, workspace.pair_weights + BAND_MARGIN
    first, count = get_input_range(tile, config, dimensions)
    rows, inputs = workspace.rows + first, workspace.inputs + first * width
    gather_rows(inputs, parameters[INPUTS].weights, rows, count, dimensions.vector_size, width)

    if config.skip_gram:
        hidden, d_hidden, center = workspace.inputs, workspace.d_inputs, radius * width
    else:
        hidden, d_hidden, center = workspace.hidden, workspace.d_hidden, 0
        shape = length, span_length, width
        multiply(queue, hidden, band, BAND_STRIDES, workspace.inputs, shape, (0, 2 * radius), False)
    if dimensions.path_length:
        for j in range(length * width + 2 * center):
            d_hidden[j] = 0
    if dimensions.candidate_count:
        candidates = batches.candidates + tile_index * dimensions.candidate_count
        centers = hidden + center, d_hidden + center
        workspace.totals[0] += backpropagate_sampled(context, tile, candidates, *centers)
    if dimensions.path_length:
        workspace.totals[0] += backpropagate_hierarchical(context, tile, hidden, d_hidden)

    if not config.skip_gram:
        shape, limits = (span_length, length, width), (2 * radius, 0)
        multiply(
            queue, workspace.d_inputs, band, TRANSPOSED_BAND_STRIDES, d_hidden, shape, limits, False
        )
    d_inputs = workspace.d_inputs + first * width
    accumulate_gradients(context, INPUTS, rows, d_inputs, count)
