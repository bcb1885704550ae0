"""A progress bar for long queries, on a terminal only."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from duckdb import DuckDBPyConnection

# A job that ends sooner shows nothing, and never imports Rich.
QUIET_SECONDS = 1.0
REFRESH_SECONDS = 0.1


@contextmanager
def progress_bar(connection: DuckDBPyConnection, title: str) -> Iterator[None]:
    """Show how far the connection's query is, on standard error, and wipe the bar afterwards."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield
        return
    # DuckDB tracks progress only while its own bar, which would go to standard output, is enabled.
    connection.execute("SET enable_progress_bar_print = false; SET enable_progress_bar = true")
    done = threading.Event()
    drawer = threading.Thread(target=_draw, args=(connection, title, done), daemon=True)
    drawer.start()
    try:
        yield
    finally:
        done.set()
        drawer.join()


def _draw(connection: DuckDBPyConnection, title: str, done: threading.Event) -> None:
    if done.wait(QUIET_SECONDS):
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    with Progress(
        *columns,
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task(title, total=100)
        while not done.wait(REFRESH_SECONDS):
            if (percent := connection.query_progress()) >= 0:
                bar.update(task, completed=percent)
