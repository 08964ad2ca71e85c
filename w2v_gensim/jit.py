"""Numba's compilation options, and a disk cache that covers every source file of a function."""

import hashlib
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.extending import register_jitable


def jit[F: Callable[..., Any]](function: F) -> F:
    """Compile `function` for calls from other compiled functions only."""
    # Unlike `njit`, this does not compile a separate version for each constant argument.
    return register_jitable(error_model="numpy", no_cfunc_wrapper=True)(function)


def jit_inline[F: Callable[..., Any]](function: F) -> F:
    """Like `jit`, but inline every call. For small functions in inner loops."""
    return register_jitable(error_model="numpy", no_cfunc_wrapper=True, forceinline=True)(function)


def jit_entry_point[F: Callable[..., Any]](function: F) -> F:
    """Compile `function` for calls from Python, without the GIL and with a disk cache."""
    dispatcher = numba.njit(error_model="numpy", nogil=True, no_cfunc_wrapper=True)(function)
    # Numba raises if neither the package's directory nor the user's cache directory is writable.
    with suppress(RuntimeError):
        dispatcher.enable_caching()
    return dispatcher


def hash_sources(*paths: Path) -> str:
    """Return a digest of source files.

    Numba's cache key covers a function's own file and its closure, but not the files of the
    functions that it calls. An entry point that closes over this digest is recompiled for them too.
    """
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).hexdigest()


def ensure_compiled(entry_point: Any, *arguments: Any) -> None:
    """Compile or load `entry_point` on this thread, where Ctrl-C can interrupt it."""
    if not entry_point.signatures:
        entry_point.compile(tuple(map(numba.typeof, arguments)))


def watch_compilation(announce: Callable[[str], None]) -> AbstractContextManager[Any]:
    """Within the block, call `announce` once if a function of this package has to be compiled."""
    messages = ["Compiling the training kernels for this CPU. They are cached for later runs."]

    class CompilationListener(event.Listener):
        def on_start(self, started: Any) -> None:
            if messages and started.data["dispatcher"].__module__.startswith(__package__):
                announce(messages.pop())

        def on_end(self, _: Any) -> None:
            pass

    return event.install_listener("numba:compile", CompilationListener())
