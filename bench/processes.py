"""Child processes: kept away from the user's own files, bounded in time, and weighed."""

import math
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

import psutil

_INHERITED = ("PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR", "PYTHONPATH", "SYSTEMROOT")


class Failure(Exception):
    """A system gave no answer."""


class OutOfTime(Failure):
    pass


def private_environment(home: Path) -> dict[str, str]:
    """No setting of the user's reaches a server, and its caches land in `home`."""
    home.mkdir(parents=True, exist_ok=True)
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return inherited | {"HOME": str(home), "USERPROFILE": str(home)}


class Child:
    """A process with its descendants. It starts at once and ends with the `with` block."""

    def __init__(self, command: Sequence[str], env: dict[str, str], patience: float) -> None:
        self._patience = patience
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed by __exit__)
        self.started = time.perf_counter()
        try:
            self._process = subprocess.Popen(
                command,
                env=env,
                cwd=env["HOME"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
            )
        except OSError as error:
            self._log.close()
            raise Failure(f"cannot start {command[0]}: {error.strerror}") from error
        assert self._process.stdin
        assert self._process.stdout
        self.stdin, self.stdout = self._process.stdin, self._process.stdout
        self._due = math.inf
        self._ended = threading.Event()
        # One thread for the process's life: starting one for each call would blur the timings.
        threading.Thread(target=self._enforce_deadlines, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        family = self._family()
        self._process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(2)
        _kill(family)
        self._process.wait()
        for stream in (self.stdin, self.stdout, self._log):
            with suppress(BrokenPipeError):
                stream.close()

    @contextmanager
    def deadline(self) -> Iterator[None]:
        """Kill the process, and so end any wait on it, if the block outlasts our patience."""
        self._due = time.perf_counter() + self._patience
        try:
            yield
        except Failure as failure:
            if time.perf_counter() > self._due:
                raise OutOfTime(f"no answer in {self._patience:g} s") from failure
            raise
        finally:
            self._due = math.inf

    def _enforce_deadlines(self) -> None:
        while not self._ended.wait(0.5):
            if time.perf_counter() > self._due:
                _kill(self._family())

    def finish(self) -> tuple[float, str]:
        """Wait for a successful exit. Gives the seconds since the start, and the output."""
        with self.deadline():
            output = self.stdout.read()
            if self._process.wait():
                raise self.failure()
            return time.perf_counter() - self.started, output.decode()

    def is_running(self) -> bool:
        return self._process.poll() is None

    def require_running(self) -> None:
        if not self.is_running():
            raise self.failure()

    def failure(self) -> Failure:
        self._log.seek(0)
        last_words = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        return Failure(f"the process ended: {last_words or 'no message'}")

    def resident_mb(self) -> float:
        total = 0
        for process in self._family():
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
        return total / 1e6

    def cpu_seconds(self) -> float:
        total = 0.0
        for process in self._family():
            with suppress(psutil.NoSuchProcess, OSError):
                total += _cpu_seconds(process)
        return total

    @contextmanager
    def peak_memory(self, peaks: list[float]) -> Iterator[None]:
        """Append the block's highest resident MB to `peaks`. Sampling faster would slow it."""
        readings: list[float] = []
        finished = threading.Event()

        def sample() -> None:
            while not finished.wait(0.1):
                readings.append(self.resident_mb())

        sampler = threading.Thread(target=sample)
        sampler.start()
        try:
            yield
        finally:
            finished.set()
            sampler.join()
        if peak := max([*readings, self.resident_mb()]):
            peaks.append(peak)

    def _family(self) -> list[psutil.Process]:
        if self._process.returncode is not None:
            return []
        try:
            parent = psutil.Process(self._process.pid)
            return [parent, *parent.children(recursive=True)]
        except psutil.NoSuchProcess:
            return []


def _cpu_seconds(process: psutil.Process) -> float:
    """With those of its children that have ended."""
    user, system, *of_children = process.cpu_times()[:4]
    own = user + system
    if sys.platform == "linux":
        # Those come in ticks of 10 ms. This clock, from clock_getcpuclockid(3), has nanoseconds.
        own = time.clock_gettime(~process.pid << 3 | 2)
    return own + sum(of_children)


def _kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
