"""Concurrent file transfers, which hide the latency of S3 requests and of fsync."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

_MAX_CONCURRENT_TRANSFERS = 8


def map_concurrently[T, R](function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `Executor.map`, but with at most `_MAX_CONCURRENT_TRANSFERS` items in flight."""
    with ThreadPoolExecutor(_MAX_CONCURRENT_TRANSFERS) as pool:
        futures: deque[Future[R]] = deque()
        for item in items:
            futures.append(pool.submit(function, item))
            if len(futures) == _MAX_CONCURRENT_TRANSFERS:
                yield futures.popleft().result()
        while futures:
            yield futures.popleft().result()
