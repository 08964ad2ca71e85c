"""Runs the shards of consecutive steps on any number of threads, with the same result.

A step has two phases: each shard sums its tiles' gradients, and then each updates the rows that it
owns. Before every `shard_count` steps, one more phase plans them, one step in each shard.

A thread claims its own shard of a phase first and then any unclaimed one, so it only ever waits for
work that is in progress. A thread that is late, or never starts, delays no other.
"""

import ctypes
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
from numba import types

from ... import jit as jit_module
from ...jit import hash_sources, jit_entry_point
from ...vectors.arrays import Array
from .. import arguments
from ..arguments import Batches, Parameter, StepConfig, Tables
from .gradients import backpropagate_tile
from .optimizer import update_rows
from .planning import plan_step
from .pointers import atomic_increment, atomic_load, compare_and_swap, get_pointers
from .prefetching import enqueue_tile
from .workspace import Dimensions, Plan, StepContext, Workspace

# About 100 microseconds: longer than the usual difference between two shards' times.
SPIN_COUNT = 300_000
MIN_SLEEP_MICROSECONDS, MAX_SLEEP_MICROSECONDS = 20, 1000


def _import_python_function(name: str, signature: Any) -> Any:
    address = ctypes.cast(getattr(ctypes.pythonapi, name), ctypes.c_void_p).value
    llvm.add_symbol(name, address)
    return types.ExternalFunction(name, signature)


# A timed wait on a held lock is a sleep that CPython provides on every platform, without the GIL.
_allocate_lock = _import_python_function("PyThread_allocate_lock", types.voidptr())
_free_lock = _import_python_function("PyThread_free_lock", types.void(types.voidptr))
_release_lock = _import_python_function("PyThread_release_lock", types.void(types.voidptr))
_acquire_lock = _import_python_function(
    "PyThread_acquire_lock_timed", types.intc(types.voidptr, types.longlong, types.intc)
)


def _define_entry_point(source_digest: str) -> Any:
    def run_thread(
        first_shard: int,
        counters: Array,
        workspaces: Workspace,
        plans: Plan,
        slot_array: Array,
        dimensions: Dimensions,
        config: StepConfig,
        parameter_arrays: tuple[Parameter, ...],
        table_arrays: Tables,
        batch_arrays: Batches,
    ) -> None:
        """Work until all steps are complete.

        `counters[shard]` counts the phases in which that shard was claimed, and the last row counts
        the completed shards of all phases.
        """
        _ = source_digest
        parameters, tables = get_pointers(parameter_arrays, 0), get_pointers(table_arrays, 0)
        batches, slots = get_pointers(batch_arrays, 0), get_pointers(slot_array, 0)
        shard_count, step_count = config.shard_count, len(batch_arrays.learning_rates)
        completed = get_pointers(counters, shard_count)
        lock = _allocate_lock()
        _acquire_lock(lock, 0, 0)
        while True:
            phase = atomic_load(completed) // shard_count
            cycle, position = divmod(phase, 2 * shard_count + 1)
            first_step = cycle * shard_count
            step = first_step + max(position - 1, 0) // 2
            if step >= step_count:
                break
            for k in range(shard_count):
                shard = (first_shard + k) % shard_count
                claims, workspace = get_pointers(counters, shard), get_pointers(workspaces, shard)
                if atomic_load(claims) != phase or not compare_and_swap(claims, phase, phase + 1):
                    continue
                if position == 0:
                    step = first_step + shard
                plan = get_pointers(plans, step - first_step)
                rate = batches.learning_rates[min(step, step_count - 1)]
                context = StepContext(
                    workspace, plan, slots, dimensions, config, parameters, tables, batches, rate
                )
                first_tile = step * config.tiles_per_step
                tile_count = min(config.tiles_per_step, dimensions.tile_count - first_tile)
                if position == 0:
                    plan_step(context, first_tile, max(tile_count, 0))
                elif position % 2:
                    for tile in range(shard, tile_count, shard_count):
                        enqueue_tile(context, min(tile + shard_count, tile_count - 1))
                        workspace.next_use[0] = plan.first_uses[tile]
                        backpropagate_tile(context, first_tile + tile)
                else:
                    update_rows(context, shard)
                atomic_increment(completed)
            spin_count, timeout = 0, MIN_SLEEP_MICROSECONDS
            while atomic_load(completed) < (phase + 1) * shard_count:
                spin_count += 1
                if spin_count > SPIN_COUNT:
                    _acquire_lock(lock, timeout, 0)
                    timeout = min(2 * timeout, MAX_SLEEP_MICROSECONDS)
        _release_lock(lock)
        _free_lock(lock)

    return jit_entry_point(run_thread)


_SOURCES = *Path(__file__).parent.glob("*.py"), Path(arguments.__file__), Path(jit_module.__file__)
run_thread = _define_entry_point(hash_sources(*_SOURCES))
