"""Runs the tasks of a build on an Executor, and skips those that a killed build finished."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, as_completed
from contextlib import contextmanager
from typing import NamedTuple

from driveratlas.cli.common import progress_bar, tell
from driveratlas.errors import DriverAtlasError
from driveratlas_build.workspace import Workspace


class Task:
    """A call of `function(workspace, *arguments)` that leaves its result in the workspace."""

    def __init__(self, function: Callable[..., None], *arguments: int) -> None:
        self.function, self.arguments = function, arguments
        self.name = "-".join([function.__name__, *map(str, arguments)])


class Stage(NamedTuple):
    """Tasks that need nothing from each other."""

    description: str
    tasks: list[Task]


def run_stage(executor: Executor, work: Workspace, stage: Stage) -> None:
    started = time.monotonic()
    markers = {task: work.scratch(f"done/{task.name}") for task in stage.tasks}
    running = {
        executor.submit(task.function, work, *task.arguments): marker
        for task, marker in markers.items()
        if not marker.exists()
    }
    with progress_bar(stage.description) as progress:
        for done, future in enumerate(as_completed(running), 1):
            future.result()
            running[future].touch()
            progress(done / len(running))
    resumed = len(markers) - len(running)
    tell(
        f"{stage.description}: {time.monotonic() - started:.0f} s"
        + (f" ({resumed} of {len(markers)} tasks were already done)" if resumed else "")
    )


@contextmanager
def local_pool(jobs: int) -> Iterator[Executor]:
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker)
    try:
        yield pool
    except BaseException as error:
        for worker in multiprocessing.active_children():
            worker.kill()
        if isinstance(error, BrokenExecutor):
            raise DriverAtlasError(
                "A worker was killed, perhaps for lack of memory. Run the same command to resume, "
                "with fewer --jobs."
            ) from error
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
