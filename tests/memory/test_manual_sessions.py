"""The `$` examples of the manual run in order, and print what it shows."""

import re
import shlex
from pathlib import Path

import pytest

from tests.support import cli


@pytest.mark.parametrize("page", ["agent-tasks.md", "memory.md"])
def test_the_examples_print_what_the_manual_shows(tmp_path, page):
    manual = (Path(__file__).parents[2] / "docs" / page).read_text("utf-8")
    examples = re.findall(r"(?m)^\$ vaultindex (.*)\n((?:[^$`].*\n)*)", manual)
    assert len(examples) == manual.count("\n$ ") > 0
    for command, shown in examples:
        run = cli(*shlex.split(command), vault=tmp_path)
        assert run.returncode == 0, (command, run.stderr)
        assert shown in ("", run.stdout), command
