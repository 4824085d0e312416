"""Ending a search's processes with it, and the programs that its function has started."""

import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress

from heurika.running.workers.lost import WAKE_SECONDS

#: How long a search has to stop in good order, as it cannot while it is in compiled code.
GRACE_SECONDS = 5.0
TERMINATED = 128 + signal.SIGTERM
#: Linux dates a process from the time of booting, which it rounds down to a second.
CLOCK_SLACK_SECONDS = 1.1

#: What puts back the handling of signals. A forked child must do so too, or else the SIGTERM with
#: which a function ends its own pool of processes would be heard here.
_restoring = ExitStack()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_restoring.close)


def end_with_parent(pid: int) -> None:
    """In a worker: a parent that is killed outright cannot end it, so it watches for that."""
    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(pid)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(WAKE_SECONDS)
        _terminate_descendants()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def interrupting_on_sigterm() -> AbstractContextManager[threading.Event]:
    """For a program: SIGTERM ends all that it started, acts as Ctrl-C, and sets this event."""
    return _handling_sigterm(signal.default_int_handler, since=0)


def ending_solvers_on_sigterm() -> AbstractContextManager[object]:
    """For a library call: SIGTERM still kills, but first ends the processes started meanwhile.

    A program that handles the signal itself is left to do so.
    """
    fatal = os.name == "posix" and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
    if not fatal or threading.current_thread() is not threading.main_thread():
        return nullcontext()
    since = time.time() - CLOCK_SLACK_SECONDS

    def die(*_: object) -> None:
        _terminate_descendants(since)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)

    return _handling_sigterm(die, since)


@contextmanager
def _handling_sigterm(handler: Callable[..., object], since: float) -> Iterator[threading.Event]:
    """A thread hears of it, since Python runs no handler while a function waits in ``system``."""
    heard, (ear, mouth) = threading.Event(), socket.socketpair()

    def listen() -> None:
        while signals := ear.recv(64):
            if wakeup != -1:  # an event loop is listening too
                with suppress(OSError):
                    os.write(wakeup, signals)
            if signal.SIGTERM in signals:
                heard.set()
                _terminate_descendants(since)
                ear.settimeout(GRACE_SECONDS)
                try:
                    while ear.recv(64):
                        pass
                except TimeoutError:
                    os._exit(TERMINATED)

    mouth.setblocking(False)
    previous = signal.signal(signal.SIGTERM, handler)
    wakeup = signal.set_wakeup_fd(mouth.fileno())
    (listener := threading.Thread(target=listen, daemon=True)).start()
    _restoring.callback(signal.signal, signal.SIGTERM, previous)
    _restoring.callback(signal.set_wakeup_fd, wakeup)
    try:
        yield heard
    finally:
        _restoring.close()
        with ear, mouth:
            mouth.shutdown(socket.SHUT_WR)
            listener.join()


def _terminate_descendants(since: float = 0) -> None:
    import psutil

    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if process.create_time() >= since:
                process.terminate()
