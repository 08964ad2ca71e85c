"""Reports the progress of training, on standard error and in the log."""

import logging
import sys
from time import perf_counter

from tqdm import tqdm

logger = logging.getLogger(__name__)

REDRAW_SECONDS = 0.1
_BAR_FORMAT = "{desc} {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left{postfix}"


class ProgressReporter:
    """A progress bar on a terminal or in a notebook, and elsewhere one line per epoch."""

    def __init__(
        self, show: bool | None, epochs: int, first_epoch: int, log_interval: float | None
    ) -> None:
        """`log_interval` is the seconds between lines of the log, or None for no lines."""
        is_interactive = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        self._show = is_interactive if show is None else show
        self._bar = None  # Even a disabled bar would start tqdm's monitor thread.
        if self._show and is_interactive:
            self._bar = tqdm(total=epochs, initial=first_epoch, bar_format=_BAR_FORMAT)
        self._epochs, self._log_interval, self._loss_text = epochs, log_interval, ""
        self._epoch, self._word_count = first_epoch, 0
        self._start_time = self._draw_time = self._log_time = perf_counter()

    def announce(self, message: str) -> None:
        """Log `message`, and print it where progress is shown."""
        logger.info("%s", message)
        if self._show:
            tqdm.write(message, sys.stderr)

    def begin_epoch(self, epoch: int, word_count: int) -> None:
        self._epoch, self._word_count = epoch, word_count
        self._start_time = self._draw_time = self._log_time = perf_counter()

    def update(self, fraction: float) -> None:
        """Report that `fraction` of the epoch is complete."""
        now = perf_counter()
        if self._log_interval is not None and now - self._log_time > self._log_interval:
            self._log_time, speed = now, fraction * self._word_count / (now - self._start_time)
            logger.info(
                "EPOCH %i - PROGRESS: at %.2f%% words, %.0f words/s",
                *(self._epoch, 100 * fraction, speed),
            )
        if self._bar is not None and now - self._draw_time > REDRAW_SECONDS:
            self._draw(fraction)

    def end_epoch(self, kept_word_count: int, loss: float) -> None:
        self._loss_text = f", loss {loss:.3f}"
        if self._show:
            self._draw(1)
        if self._log_interval is not None:
            seconds = perf_counter() - self._start_time
            logger.info(
                "EPOCH %i: training on %i raw words (%i effective words) took %.1fs, "
                "%.0f effective words/s, loss %.4f",
                *(self._epoch, self._word_count, kept_word_count, seconds),
                *(kept_word_count / seconds, loss),
            )

    def _draw(self, fraction: float) -> None:
        self._draw_time = perf_counter()
        speed = fraction * self._word_count / (self._draw_time - self._start_time)
        description = f"epoch {self._epoch + 1}/{self._epochs}"
        details = f"{tqdm.format_sizeof(speed)} words/s{self._loss_text}"
        if self._bar is None:
            print(f"{description}: {details}", file=sys.stderr, flush=True)
        else:
            self._bar.n = self._epoch + fraction
            self._bar.set_description_str(description, refresh=False)
            self._bar.set_postfix_str(details)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
