"""Spreads work over threads, processes or whichever joblib backend the caller has chosen."""

import math
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import LokyBackend, get_active_backend
from threadpoolctl import OpenBLASController, ThreadpoolController
from tqdm.auto import tqdm

from dowhy_falsify.independence.batch import IndependenceTest

# All in seconds.
_WORTH_STARTING = 2.0  # of work, done or in sight: processes must first import their libraries
_WORTH_SPREADING = 0.15  # of work in one call, once they run
_KEPT_FOR = 240.0  # joblib keeps idle processes a little longer than this
_LONGEST_TASK = 0.2  # keeps the progress bar moving and Ctrl-C prompt

_TASKS_PER_WORKER = 16
_MEMORY = 3 * 2**30  # bytes for all workers together
_THREADS_FROM = 25 * 2**20  # bytes per batch; on smaller arrays, threads mostly wait for Python's lock

_LIMITS_LOCK, _limits, _inside = threading.Lock(), ExitStack(), 0
_Function = Callable[[Any, Any], Any]
_last_used: dict[type, float] = {}
"""When processes last ran each kind of test, and so had its libraries loaded."""


class Progress:
    """One bar for a whole call. It counts batches, since a search cannot know their total beforehand."""

    def __init__(self, show: bool | None) -> None:
        """None shows it after a second, and only in a terminal or a notebook."""
        watched = sys.stderr is not None and (sys.stderr.isatty() or hasattr(sys.stderr, "parent_header"))
        self._bar = None
        if show or (show is None and watched):
            self._bar = tqdm(desc="Testing", unit=" batches", leave=False, delay=0.0 if show else 1.0)

    def __reduce__(self) -> tuple[Any, ...]:
        return Progress, (False,)

    def advance(self, count: int) -> None:
        if self._bar is not None:
            self._bar.update(count)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


class Workers:
    """Calls ``function(test, item)`` for many items. Where each one runs never changes its result."""

    def __init__(self, test: IndependenceTest, n_jobs: int, progress: Progress) -> None:
        self._test = test
        self._n_jobs = n_jobs
        self._progress = progress
        self._threads = test.bytes_per_worker >= _THREADS_FROM
        running = test.batched and time.monotonic() - _last_used.get(type(test), -math.inf) < _KEPT_FOR
        self._still_alone = 0.0 if running else _WORTH_STARTING
        self._on_cluster: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Workers, (self._test, self._n_jobs, self._progress)

    def map(self, function: _Function, items: Sequence[Any]) -> list[Any]:
        results: list[Any] = []
        if not items:
            return results
        with _one_native_thread(self._test):
            for part in self._parts(function, items):
                results += part
                self._progress.advance(len(part))
        return results

    def _parts(self, function: _Function, items: Sequence[Any]) -> Iterator[list[Any]]:
        """Work alone until what is left is worth sharing, unless the caller chose a backend."""
        backend, _ = get_active_backend()
        n_workers = effective_n_jobs(self._n_jobs)
        if n_workers > 1 and not isinstance(backend, LokyBackend):
            yield from self._spread(function, items, backend, n_workers, len(items))
            return
        n_workers = min(n_workers, max(2, _MEMORY // self._test.bytes_per_worker))
        if n_workers > 1 and self._threads and len(items) > 1:
            yield from self._spread(function, items, backend, n_workers, 1)
            return
        spent = 0.0
        for done, item in enumerate(items):
            # A first call can be slow for reasons of its own, so the pace counts only after a little while.
            in_sight = spent / done * (len(items) - done) if spent > _WORTH_SPREADING / 5 else 0.0
            worth_it = in_sight > max(self._still_alone - spent, _WORTH_SPREADING)
            if n_workers > 1 and len(items) - done > 1 and worth_it:
                self._still_alone = 0.0
                most = int(_LONGEST_TASK * done / spent)
                yield from self._spread(function, items[done:], backend, n_workers, most)
                _last_used[type(self._test)] = time.monotonic()
                return
            start = time.perf_counter()
            result = function(self._test, item)
            spent += time.perf_counter() - start
            yield [result]
        self._still_alone -= spent

    def _spread(
        self, function: _Function, items: Sequence[Any], backend: Any, n_workers: int, most_per_task: int
    ) -> Iterator[list[Any]]:
        size = max(1, min(len(items) // (n_workers * _TASKS_PER_WORKER), most_per_task))
        test = self._shared_test(backend)
        parallel = Parallel(
            n_workers,
            prefer="threads" if self._threads else "processes",
            return_as="generator" if backend.supports_return_generator else "list",
            batch_size=1,
            max_nbytes="4M",  # a smaller table is quicker to send than to map from a file
        )
        yield from parallel(
            delayed(_work)(function, test, items[i : i + size]) for i in range(0, len(items), size)
        )

    def _shared_test(self, backend: Any) -> Any:
        """On Dask, the test and its table travel once per worker.

        They go as a task's result, which unlike scattered data is made again if its worker dies.
        """
        client = getattr(backend, "client", None)
        if client is None:
            return self._test
        if self._on_cluster is None or self._on_cluster.client is not client:
            self._on_cluster = client.submit(_same, self._test, pure=False)
        return self._on_cluster


def _same(test: IndependenceTest) -> IndependenceTest:
    return test


def _work(function: _Function, test: IndependenceTest, items: Sequence[Any]) -> list[Any]:
    with _one_native_thread(test):
        return [function(test, item) for item in items]


@contextmanager
def _one_native_thread(test: IndependenceTest) -> Iterator[None]:
    """BLAS rounds differently on several threads, and would fight the workers for cores.

    Its setting belongs to the process, so the last of any concurrent calls to leave puts it back.
    """
    global _inside
    libraries = _native_libraries(type(test))
    with _LIMITS_LOCK:
        _inside += 1
        if any(library.num_threads > 1 for library in libraries.lib_controllers):
            _limits.enter_context(libraries.limit(limits=1))
            OpenBLASController.clear_controlling_thread()  # or only this thread could put it back
    try:
        yield
    finally:
        with _LIMITS_LOCK:
            _inside -= 1
            if not _inside:
                _limits.close()


@cache
def _native_libraries(kind: type) -> ThreadpoolController:
    """Found once per kind of test, since each kind loads its own libraries and the search is slow."""
    return ThreadpoolController().select(user_api="blas")
