"""Plans a step from its batch alone: where each gradient is summed, and who updates each row.

A *use* is one occurrence of a row in a tile. A row with a single use in the batch has no other
reader and no other gradient, so it is updated at once, while it is in cache. Any other row has one
*slot* for its summed gradient in each shard that uses it.

Branches on these cases would be unpredictable. The loops instead multiply by conditions, or write a
value in any case and advance a count only where it is needed.
"""

from ...jit import jit, jit_inline
from ..arguments import INPUTS, NODES, OUTPUTS
from .pointers import Pointer, get_address
from .prefetching import FOR_WRITE
from .windows import get_input_range, get_target_range, read_tile
from .workspace import BUCKETS_PER_KEY, Plan, StepContext

# A row that its shard used within this many bytes of other rows is assumed to be in cache.
CACHED_BYTES = 1 << 18
SINGLE_USE = -1  # in `Plan.last_slots`, until the use has its destination
ROWS_PER_OWNER = 16  # Rows whose accumulators share a cache line have one owner.
_GOLDEN_RATIO = 0x9E3779B1  # 2**32 / phi, for multiplicative hashing


@jit_inline
def reduce_hash(value: int, size: int) -> int:
    """Hash `value` to an index below `size`."""
    return ((value * _GOLDEN_RATIO & 0xFFFFFFFF) * size) >> 32


@jit
def list_keys(keys: Pointer, index: int, values: Pointer, count: int, shift: int) -> Pointer:
    """Write the keys of the rows `values[:count] >> shift`, and return the pointer after them."""
    for i in range(count):
        keys[i] = 4 * (values[i] >> shift) + index
    return keys + count


@jit
def list_uses(context: StepContext, first_tile: int, tile_count: int) -> int:
    """Write the key of each use to `destinations`, in the order of the tiles' gradients."""
    plan, dimensions, config = context.plan, context.dimensions, context.config
    tables, batches = context.tables, context.batches
    candidate_count, path_length, use_count = dimensions.candidate_count, dimensions.path_length, 0
    for t in range(tile_count):
        plan.first_uses[t] = use_count
        tile = read_tile(batches.codes, batches.tiles + 3 * (first_tile + t))
        span, keys = batches.codes + (tile.offset - tile.radius), plan.destinations + use_count
        if candidate_count:
            first, count = get_target_range(tile, config)
            keys = list_keys(keys, OUTPUTS, span + first, count, 1)
            candidates = batches.candidates + (first_tile + t) * candidate_count
            keys = list_keys(keys, OUTPUTS, candidates, candidate_count, 0)
        for i in range(tile.center_count if path_length else 0):
            path = tables.paths + (span[tile.radius + i] >> 1) * path_length
            keys = list_keys(keys, NODES, path, measure_path(path, path_length), 1)
        first, count = get_input_range(tile, config, dimensions)
        keys = list_keys(keys, INPUTS, span + first, count, 1)
        use_count = (get_address(keys) - get_address(plan.destinations)) // 4
    plan.first_uses[tile_count] = use_count
    return use_count


@jit_inline
def measure_path(path: Pointer, path_length: int) -> int:
    """Return the number of nodes in a row of `Tables.paths`."""
    depth = 0
    while depth < path_length and path[depth] >= 0:
        depth += 1
    return depth


@jit
def assign_entries(plan: Plan, use_count: int, bucket_count: int) -> int:
    """Replace each use's key by an entry, which numbers the distinct keys from 1, and return the
    number of entries."""
    destinations, keys, buckets, entry_count = plan.destinations, plan.keys, plan.buckets, 0
    for bucket in range(bucket_count):
        buckets[bucket] = 0
    for use in range(use_count):
        key = destinations[use]
        bucket = reduce_hash(key, bucket_count)
        while (buckets[bucket] != 0) & (keys[buckets[bucket]] != key):
            bucket = bucket + 1 if bucket + 1 < bucket_count else 0
        is_new = buckets[bucket] == 0
        entry_count += is_new
        entry = buckets[bucket] + entry_count * is_new
        buckets[bucket], keys[entry], destinations[use] = entry, key, entry
        plan.last_slots[entry] = SINGLE_USE * is_new
    return entry_count


@jit
def assign_slots(context: StepContext, tile_count: int) -> None:
    """Replace each use's entry by its destination, and list what each tile must prefetch."""
    plan, dimensions, shard_count = context.plan, context.dimensions, context.config.shard_count
    size, width, prefetch_count = dimensions.vector_size, dimensions.width, 0
    cached_uses = CACHED_BYTES // (4 * width) * shard_count
    for index in range(len(context.parameters)):
        plan.addresses[index] = get_address(context.parameters[index].weights)
    for shard in range(shard_count):
        first_slot = next_slot = shard * dimensions.slot_count + 1
        for t in range(shard, tile_count, shard_count):
            plan.prefetch_bounds[2 * t] = prefetch_count
            for use in range(plan.first_uses[t], plan.first_uses[t + 1]):
                entry = plan.destinations[use]
                key, last_slot = plan.keys[entry], plan.last_slots[entry]
                has_slot, is_first = last_slot != SINGLE_USE, last_slot < first_slot
                slot = (last_slot + (next_slot - last_slot) * is_first) * has_slot
                plan.previous_slots[next_slot] = last_slot
                next_slot += is_first & has_slot
                plan.destinations[use], plan.last_slots[entry] = slot - 2 * slot * is_first, slot

                is_cold = is_first | (use - plan.last_uses[entry] > cached_uses)
                plan.last_uses[entry] = use
                row_address = plan.addresses[key & 3] + 4 * size * (key >> 2)
                slot_address = get_address(context.slots + slot * width)
                plan.prefetches[prefetch_count] = row_address + FOR_WRITE * (not has_slot)
                plan.prefetches[prefetch_count + 1] = slot_address + FOR_WRITE
                prefetch_count += is_cold * (1 + has_slot)
            plan.prefetch_bounds[2 * t + 1] = prefetch_count


@jit
def assign_owners(context: StepContext, entry_count: int) -> None:
    """Keep the entries that have slots. A row that only one shard uses is updated by that shard."""
    plan, count = context.plan, 0
    for entry in range(1, entry_count + 1):
        plan.keys[count], plan.last_slots[count] = plan.keys[entry], plan.last_slots[entry]
        count += plan.last_slots[entry] != 0
    for entry in range(count):
        slot = plan.last_slots[entry]
        owner = reduce_hash(plan.keys[entry] // (4 * ROWS_PER_OWNER), context.config.shard_count)
        slot_shard, is_private = (
            slot // context.dimensions.slot_count,
            plan.previous_slots[slot] == 0,
        )
        plan.owners[entry] = owner + (slot_shard - owner) * is_private
    plan.summed_row_count[0] = count


@jit
def plan_step(context: StepContext, first_tile: int, tile_count: int) -> None:
    """Fill `context.plan` for `tile_count` tiles."""
    use_count = list_uses(context, first_tile, tile_count)
    bucket_count = BUCKETS_PER_KEY * min(use_count, context.dimensions.entry_count)
    entry_count = assign_entries(context.plan, use_count, bucket_count)
    assign_slots(context, tile_count)
    assign_owners(context, entry_count)
