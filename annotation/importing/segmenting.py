"""Tokenises an import's captions while the rows before them are saved.

jieba takes as long as all the rest of a Chinese import, so a large one gives it a second core.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Collection, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager

from earmark.text.tokens import spaced_words

MIN_BYTES_FOR_A_PROCESS = 500_000  # Bytes of label files.


def words_of(texts: Collection[str]) -> dict[str, str]:
    return {text: spaced_words(text) for text in texts}


@contextmanager
def segmenting_pool(label_bytes: int) -> Iterator[Executor]:
    """An executor for `words_of`: a thread for a small import, a process for a large one."""
    pool: Executor
    if label_bytes < MIN_BYTES_FOR_A_PROCESS:
        pool = ThreadPoolExecutor(1)
    else:
        pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _exit_with_parent)
        pool.submit(words_of, ["声音"])  # The dictionary loads while the files are read.
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _exit_with_parent() -> None:
    """Leaves Ctrl-C to the parent, and ends with it even after kill -9."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
