"""Starts processes that Ctrl-C does not reach. It is for the operator's process to act on it."""

import signal
import threading
from multiprocessing.process import BaseProcess


def start_deaf(*processes: BaseProcess) -> None:
    """They inherit the ignoring of SIGINT, which covers their imports. On Windows they must also ask for it."""
    # Only the main thread may set a handler.
    on_main = threading.current_thread() is threading.main_thread()
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN) if on_main else None
    try:
        for process in processes:
            process.start()
    finally:
        if previous is not None:
            signal.signal(signal.SIGINT, previous)
