"""Talk to the SQL process, which is kept for a few seconds in case more statements follow."""

import atexit
import marshal
import subprocess
import sys
import time
from collections import deque
from contextlib import suppress
from typing import Any

from vaultindex.errors import VaultError
from vaultindex.sql import process as sql_process

_idle: deque[tuple[float, "subprocess.Popen[bytes]"]] = deque()


def ask(seconds: float, uri: str, request: tuple[str | int, ...]) -> dict[str, Any]:
    process = _take()
    started = time.monotonic()
    try:
        assert process.stdin
        assert process.stdout
        marshal.dump((seconds, uri, request), process.stdin)
        process.stdin.flush()
        answer: dict[str, Any] = marshal.loads(marshal.load(process.stdout))
    except BaseException as error:
        _end(process)
        if not isinstance(error, EOFError | OSError):
            raise
        if time.monotonic() - started < seconds:
            raise VaultError("SQLite crashed on this statement. Write it another way.") from None
        raise VaultError(
            f"The statement was stopped at the time limit of {seconds:g} s. Narrow it."
        ) from None
    _idle.append((time.monotonic(), process))
    return answer


def _take() -> "subprocess.Popen[bytes]":
    with suppress(IndexError):
        while True:
            since, process = _idle.pop()
            # It must not end by itself between this look and the request.
            if time.monotonic() - since < sql_process.IDLE_SECONDS / 2 and process.poll() is None:
                return process
            _end(process)
    return subprocess.Popen(
        [sys.executable, "-I", "-S", sql_process.__file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


def _end(process: "subprocess.Popen[bytes]") -> None:
    with suppress(BrokenPipeError), process:
        process.kill()


@atexit.register
def _end_idle() -> None:
    while _idle:
        _end(_idle.pop()[1])
