# SPDX-License-Identifier: MIT
"""Lets requests that arrive together share a transaction, and so its statements and its flush."""

import logging
import queue
import threading
import time
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Generic, NamedTuple, TypeVar

import sqlalchemy as sa

Item = TypeVar("Item")
Result = TypeVar("Result")

# Half of a worker's threads, so that the others can gather the next group and serve pages.
LARGEST_GROUP = 16
# How long a group waits for company, if the one before it had any. A quiet server never waits.
LINGER_S = 0.05

_log = logging.getLogger(__name__)


class _Job(NamedTuple, Generic[Item, Result]):
    key: Hashable
    item: Item
    future: Future[Result]


class GroupCommit(Generic[Item, Result]):
    def __init__(self, store: Callable[[Sequence[Item]], Sequence[Result]]) -> None:
        """`store` commits all of the items or none, and returns a result for each."""
        self._store = store
        self._waiting: queue.SimpleQueue[_Job[Item, Result]] = queue.SimpleQueue()
        self._writer = ThreadPoolExecutor(1, "writer")
        self._turn = threading.Lock()
        self._is_crowded = False

    def submit(self, key: Hashable, item: Item) -> Result:
        """Returns once the item is committed. Items with the same key never share a group."""
        future: Future[Result] = Future()
        self._waiting.put(_Job(key, item, future))
        # On a quiet server, this spares two switches between threads.
        if not (self._is_crowded or self._turn.locked()):
            self._take_turn()
        if not future.done():
            self._writer.submit(self._take_turn)
        return future.result()

    def _take_turn(self) -> None:
        with self._turn:
            self._drain()

    def _drain(self) -> None:
        if self._waiting.empty():
            return
        deadline = time.monotonic() + (LINGER_S if self._is_crowded else 0)
        jobs: list[_Job[Item, Result]] = []
        with suppress(queue.Empty):
            while len(jobs) < LARGEST_GROUP:
                jobs.append(self._waiting.get(timeout=max(0, deadline - time.monotonic())))
        self._is_crowded = len({job.key for job in jobs}) > 1
        while jobs:
            first = {job.key: job for job in reversed(jobs)}
            self._commit([job for job in jobs if first[job.key] is job])
            jobs = [job for job in jobs if first[job.key] is not job]

    def _commit(self, jobs: Sequence[_Job[Item, Result]]) -> None:
        try:
            results = self._store([job.item for job in jobs])
        except Exception as error:
            if len(jobs) == 1 or isinstance(error, sa.exc.OperationalError | sa.exc.TimeoutError):
                for job in jobs:
                    job.future.set_exception(error)
                return
            # The database is there, so the cause may be one item, which must not fail the others.
            _log.warning("storing %d requests one by one, after: %r", len(jobs), error)
            for job in jobs:
                self._commit([job])
        else:
            for job, result in zip(jobs, results, strict=True):
                job.future.set_result(result)
