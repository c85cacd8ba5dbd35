"""Batch scoring of manifest rows, in this process or in a process pool."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

from tqdm import tqdm

from scoring.assessment.regression import Regression
from scoring.errors import InputError
from scoring.result import Result
from scoring.scorer import limit_thread_pools, score_file
from scoring.tables.manifest import ManifestRow

# Use at most one worker process per this many rows, because starting a process takes about as long
# as scoring that many one-sentence rows.
_MIN_ROWS_PER_PROCESS = 50
_ROWS_PER_TASK = 8


def score_row(row: ManifestRow, model: str, regression: Regression | None = None) -> Result:
    """Score `row` with `model`. Invalid input gives a result with the status "error"."""
    try:
        words = row.build_words()
        return score_file(
            row.audio_path, words, row.language, row["id"], model, regression=regression
        )
    except InputError as error:
        return Result(row["id"], "error", str(error))


def score_rows(
    rows: Sequence[ManifestRow], model: str, jobs: int, regression: Regression | None = None
) -> Iterator[Result]:
    """Yield the results in row order, using up to `jobs` processes. Progress goes to stderr."""
    score_single_row = partial(score_row, model=model, regression=regression)
    track_progress = partial(tqdm, total=len(rows), desc="Scoring", disable=None, leave=False)
    process_count = min(jobs, len(rows) // _MIN_ROWS_PER_PROCESS)
    if process_count <= 1:
        limit_thread_pools()
        yield from track_progress(map(score_single_row, rows))
        return
    executor = ProcessPoolExecutor(process_count, get_context("spawn"), limit_thread_pools)
    try:
        yield from track_progress(executor.map(score_single_row, rows, chunksize=_ROWS_PER_TASK))
    finally:
        executor.shutdown(cancel_futures=True)
