"""The watcher: `Updater` takes events to the index, and `Watcher` is the thread that runs it."""

import logging
import selectors
import socket
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress

from vaultindex.errors import VaultError
from vaultindex.files.tree import root_identity
from vaultindex.index.derived.background import Background
from vaultindex.index.sync.reconcile import Progress, Reconciler
from vaultindex.index.watching import channel
from vaultindex.index.watching.election import Role
from vaultindex.index.watching.events import (
    MOST_CHANGED_PATHS,
    WHOLE_VAULT,
    Events,
    EventsUnavailable,
    open_events,
)

log = logging.getLogger("vaultindex")

_ELECTION_SECONDS = 0.5
_POLL_SECONDS = 1.0
_TICK_SECONDS = 3.0
"""For what raises no event, such as the Tasks settings. Only plain SQLite readers wait for it."""
_OWN_WRITE_SECONDS = 0.005
_WAITS_FOR_OWN_WRITE = 20
_NO_PROGRESS = (0, 0)
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


class Updater:
    """Keeps the index in step with the events, or by sweeps where there are none."""

    def __init__(
        self,
        reconciler: Reconciler,
        poll: bool,
        wake: Callable[[], None],
        on_change: Callable[[], None],
    ) -> None:
        self.events: Events | None = None
        self.sees_every_change = not poll
        """Whether a reader need not sweep after `catch_up`."""
        self._reconciler = reconciler
        self._wake = wake
        self._on_change = on_change
        self._polling = poll
        self._lock = threading.Lock()
        self._pending: set[str] = set()
        self._root_identity: object = None
        self._settings_and_index: object = None
        self._progress = _NO_PROGRESS
        self._swept_at = 0.0
        self._sweep_seconds = 0.0

    @property
    def mode(self) -> str:
        if events := self.events:
            return events.name
        return "polling" if self._polling else "starting"

    def catch_up(self, progress: Progress) -> None:
        """Any thread may call this. Changed paths stay pending until they have been indexed."""
        while not self._lock.acquire(timeout=0.1):
            progress(*self._progress)
        try:
            self._collect_changes()
            if self._pending:
                self._index_pending(progress)
        except EventsUnavailable as reason:
            log.warning("%s: polling, because %s", self._reconciler.root.name, reason)
            self._start_polling()
            self._index_pending(progress)
        finally:
            self._progress = _NO_PROGRESS
            self._lock.release()

    def _collect_changes(self) -> None:
        # Drained first: a descriptor left readable by a failure below would spin the loop.
        if self.events:
            self._pending |= self.events.drain()
        root = self._reconciler.root
        identity = root_identity(root)
        if identity != self._root_identity or (self.events and self.events.must_reopen()):
            self._pending.add(WHOLE_VAULT)
            if not self._polling:
                self._reopen_events()
            self._root_identity = identity
        # No event tells of these: the settings are hidden, and the index is elsewhere.
        settings = self._reconciler.settings.current()
        current = (settings, self._reconciler.database.inode())
        if (
            current != self._settings_and_index
            or len(self._pending) > MOST_CHANGED_PATHS
            or time.monotonic() - self._swept_at > self._sweep_interval()
            or not self._reconciler.is_in_step_with(settings)
        ):
            self._pending.add(WHOLE_VAULT)
        self._settings_and_index = current

    def _index_pending(self, progress: Progress) -> None:
        def report(done: int, total: int) -> None:
            self._progress = (done, total)
            progress(done, total)

        started = time.monotonic()
        watch = self.events.watch if self.events else lambda folder: None
        count = self._reconciler.reconcile(self._pending, report, watch)
        seconds = time.monotonic() - started
        was_build = self._progress != _NO_PROGRESS
        if was_build:
            log.info("%s: indexed %d files in %.1f s", self._reconciler.root.name, count, seconds)
        if WHOLE_VAULT in self._pending:
            self._swept_at = started + seconds
            if not was_build:
                self._sweep_seconds = seconds
        if self._pending:
            self._on_change()
        self._pending = set()

    def _sweep_interval(self) -> float:
        """Polling takes a twentieth of a core. Otherwise a sweep is only a safety net."""
        if self._polling:
            return max(0.9, 20 * self._sweep_seconds)
        return max(60, 3000 * self._sweep_seconds)

    def _reopen_events(self) -> None:
        self._root_identity = None  # So that they are opened next time, if this is interrupted.
        self._close_events()
        self.events = open_events(self._reconciler.root, self._wake)
        self.sees_every_change = self.events.is_synchronous

    def _close_events(self) -> None:
        events, self.events = self.events, None
        if events:
            events.close()
            self._wake()  # The watcher's thread may be waiting on its descriptor.

    def _start_polling(self) -> None:
        self._polling = True
        self.sees_every_change = False
        self._pending.add(WHOLE_VAULT)
        self._close_events()

    def close(self) -> None:
        with self._lock:
            self._start_polling()


class _Stopping(Exception):
    pass


class Watcher:
    """Tries to get the watcher's role and, once it has it, serves events and readers."""

    def __init__(
        self,
        reconciler: Reconciler,
        command: str,
        poll: bool,
        on_progress: Progress | None,
        background: Background,
    ) -> None:
        self._reconciler = reconciler
        self._command = command
        self._poll = poll
        self._on_progress = on_progress
        self._role = Role(reconciler.database.folder)
        self._updater: Updater | None = None
        self._listener: socket.socket | None = None
        self._readers: list[socket.socket] = []
        self._stopping = threading.Event()
        self._wake_sender, self._wake_receiver = socket.socketpair()
        self._wake_sender.setblocking(False)
        self._last_failure = ""
        self._background = background
        self.is_writing = False
        """Whether this process is writing notes, and is about to call `catch_up`."""
        self._try_for_role()
        self._thread = threading.Thread(target=self._run, name="watcher", daemon=True)
        self._thread.start()

    @property
    def has_role(self) -> bool:
        return self._updater is not None

    def catch_up(self, progress: Progress) -> bool:
        """For a reader in this process, on its own thread. False if it has to sweep."""
        updater = self._updater
        if not (updater and updater.sees_every_change):
            return False
        try:
            updater.catch_up(progress)
        except BaseException:
            self._wake()  # To finish what the reader has left pending.
            raise
        return updater.sees_every_change

    def stop(self) -> None:
        self._stopping.set()
        self._wake()
        self._thread.join()
        self._background.stop()
        self._wake_sender.close()
        self._wake_receiver.close()

    def _wake(self) -> None:
        with suppress(OSError):
            self._wake_sender.send(b"!")

    def _run(self) -> None:
        while self._updater or not self._stopping.wait(_ELECTION_SECONDS):
            try:
                if self._updater:
                    self._serve(self._updater)
                else:
                    self._try_for_role()
            except (VaultError, OSError) as error:
                self._report(error)

    def _try_for_role(self) -> None:
        database = self._reconciler.database
        database.make_folder()
        with database.explaining():
            if self._role.take():
                with suppress(OSError):  # Without a socket, readers sweep.
                    self._listener = channel.listen(database.folder)
                self._updater = Updater(
                    self._reconciler, self._poll, self._wake, self._background.wake
                )
                self._role.describe(self._command, self._updater.mode)

    def _serve(self, updater: Updater) -> None:
        with ExitStack() as stack:
            stack.callback(self._role.give_up)
            stack.enter_context(closing(updater))
            stack.callback(self._stop_serving)
            mode = "starting"
            asking: list[socket.socket] = []
            while not self._stopping.is_set() and self._role.is_kept():
                if not updater.sees_every_change:
                    channel.answer(asking, caught_up=False)
                    asking = []
                succeeded = self._try_to_catch_up(updater)
                channel.answer(asking, caught_up=succeeded and updater.sees_every_change)
                if updater.mode != mode:
                    mode = updater.mode
                    self._role.describe(self._command, mode)
                    log.info("watching %s (%s)", self._reconciler.root, mode)
                asking = self._wait(updater.events)

    def _stop_serving(self) -> None:
        self._updater = None
        if self._listener:
            self._listener.close()
            self._listener = None
        while self._readers:
            self._readers.pop().close()

    def _try_to_catch_up(self, updater: Updater) -> bool:
        try:
            updater.catch_up(self._progress)
        except _Stopping:
            return False
        except Exception as error:  # Whatever it was, the next change gets another try.
            self._report(error)
            self._stopping.wait(0.05)
            return False
        self._last_failure = ""
        return True

    def _progress(self, done: int, total: int) -> None:
        if self._stopping.is_set():
            raise _Stopping
        if self._on_progress:
            self._on_progress(done, total)

    def _report(self, error: Exception) -> None:
        if self._last_failure != str(error):
            self._last_failure = str(error)
            log.warning("%s", error, exc_info=not isinstance(error, VaultError | OSError))

    def _wait(self, events: Events | None) -> list[socket.socket]:
        """Sleep until there is an event, a request or a tick. Returns the readers that ask."""
        sockets = [*self._readers, self._listener] if self._listener else []
        descriptors = events.descriptors() if events else []
        timeout = _TICK_SECONDS if events and not self._last_failure else _POLL_SECONDS
        ready = _readable([*sockets, self._wake_receiver, *descriptors], timeout)
        if events and sockets and ready and ready.isdisjoint(sockets):
            ready |= self._settle(sockets, events.settle_seconds)
        if self._wake_receiver in ready:
            self._wake_receiver.recv(4096)
        asking = []
        for reader in [reader for reader in self._readers if reader in ready]:
            if channel.has_request(reader):
                asking.append(reader)
            else:
                self._readers.remove(reader)
                reader.close()
        if self._listener and self._listener in ready:
            reader, _ = self._listener.accept()
            reader.setblocking(False)
            self._readers.append(reader)
        return asking

    def _settle(self, sockets: list[socket.socket], seconds: float) -> set[object]:
        """Let a save end, unless a reader comes. This process indexes its own, all at once."""
        for _ in range(_WAITS_FOR_OWN_WRITE if self.is_writing else 0):
            if (ready := _readable(sockets, _OWN_WRITE_SECONDS)) or not self.is_writing:
                return ready
        return _readable(sockets, seconds)


def _readable(sources: Sequence[socket.socket | int], timeout: float) -> set[object]:
    with _Selector() as selector:
        for source in sources:
            with suppress(KeyError):  # A descriptor just closed, and its number reused.
                selector.register(source, selectors.EVENT_READ)
        return {key.fileobj for key, _ in selector.select(timeout)}
