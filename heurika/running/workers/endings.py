"""Ending the processes of a search with it, when it is killed or told to terminate."""

import os
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

#: No wait is longer, since on Windows Ctrl-C is heard only between waits.
WAKE_SECONDS = 0.2
#: How long a search has to stop in good order, as it cannot while it is in compiled code.
GRACE_SECONDS = 5.0
TERMINATED = 128 + signal.SIGTERM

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


@contextmanager
def interrupting_on_sigterm() -> Iterator[threading.Event]:
    """For a command: SIGTERM ends all that it started, acts as Ctrl-C, and sets this event.

    A thread hears of it, since Python runs no handler while a function waits in ``system``. The
    library never calls this: signals belong to the program, and only its main thread can take them.
    """
    terminated, (reader, writer) = threading.Event(), socket.socketpair()

    def listen() -> None:
        while signals := reader.recv(64):
            if signal.SIGTERM in signals:
                terminated.set()
                _terminate_descendants()
                reader.settimeout(GRACE_SECONDS)
                try:
                    while reader.recv(64):
                        pass
                except TimeoutError:
                    os._exit(TERMINATED)

    writer.setblocking(False)
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    _restoring.callback(signal.signal, signal.SIGTERM, previous)
    _restoring.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(writer.fileno()))
    (listener := threading.Thread(target=listen, daemon=True)).start()
    try:
        yield terminated
    finally:
        _restoring.close()
        with reader, writer:
            writer.shutdown(socket.SHUT_WR)
            listener.join()


@contextmanager
def ending_descendants(pid: int) -> Iterator[None]:
    """Suspend all that a process has started, and terminate them on leaving.

    One that still ran could fork after it had been listed, and that child would be missed.
    """
    import psutil

    suspended: set[psutil.Process] = set()
    try:
        with suppress(psutil.NoSuchProcess):
            while running := set(psutil.Process(pid).children(recursive=True)) - suspended:
                suspended |= running
                for process in running:
                    with suppress(psutil.Error):
                        process.suspend()
        yield
    finally:
        for act in psutil.Process.terminate, psutil.Process.resume:
            for process in suspended:
                with suppress(psutil.Error):
                    act(process)


def _terminate_descendants() -> None:
    with ending_descendants(os.getpid()):
        pass
