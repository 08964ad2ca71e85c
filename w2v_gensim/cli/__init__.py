"""The `w2v-gensim` command: a thin layer over the library."""

import os
import sys
from collections.abc import Sequence

from ..errors import UserError
from .messages import format_error
from .options import make_parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. A `UserError` or `OSError` is printed as one line; other errors propagate.

    Args:
        argv: The arguments after the program's name. By default, those of the process.

    Returns:
        The exit status: 0 on success, 1 after an error, 130 after Ctrl-C, 141 for a closed pipe.

    Raises:
        SystemExit: The arguments are invalid, or request the help or the version.
    """
    options = make_parser().parse_args(argv)
    try:
        from .commands import COMMANDS  # Imported late, so that --help does not wait for gensim.

        COMMANDS[options.command](options)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Exit flushes once more.
        return 141
    except KeyboardInterrupt:
        return 130
    except (UserError, OSError) as error:
        print(f"w2v-gensim: {format_error(error, options.actions)}", file=sys.stderr)
        return 1
    return 0
