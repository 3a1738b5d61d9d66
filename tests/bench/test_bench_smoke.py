import shlex
import sys

import pytest
from click.testing import CliRunner

from bench.__main__ import main
from bench.client import StdioClient
from bench.figures import Results
from bench.generate import generate
from bench.processes import Child, OutOfTime, private_environment

QUICK = ["--trials", "1", "--idle", "0.01", "--patience", "60"]
# The real product, set up so that it overlooks most tasks.
OVERLOOKING = [
    sys.executable,
    "-c",
    "import os, runpy; os.environ['MCP_TASKS_EXCLUDE_PATHS'] = '1,2,3,4';"
    "runpy.run_module('vaultindex', run_name='__main__')",
]


def bench(out, *arguments):
    outcome = CliRunner().invoke(main, [*arguments, *QUICK, "--out", str(out)])
    return outcome, Results.load([out / "results.json"])


def test_every_section_runs_on_a_copy_and_finds_the_answers_right(tmp_path):
    vault = generate(tmp_path / "notes", 12).root
    before = {path: path.is_file() and path.read_bytes() for path in vault.rglob("*")}

    outcome, results = bench(tmp_path / "out", "--vault", str(vault))

    assert outcome.exit_code == 0, outcome.output
    for measure in ("first index", "write: task_claim", "edit to visible in plain SQLite"):
        assert results.get("vault-notes", measure).samples
    assert "HTTP: query_tasks" in (tmp_path / "out/results.md").read_text("utf-8")
    assert before == {path: path.is_file() and path.read_bytes() for path in vault.rglob("*")}


def test_a_wrong_answer_fails_the_run_and_a_broken_peer_is_only_marked(tmp_path):
    peer = f"optimike={shlex.join([sys.executable, '-c', 'exit(1)'])}"
    product = shlex.join(OVERLOOKING)

    outcome, results = bench(
        tmp_path, "--notes", "12", "--only", "tasks", "--product", product, "--peer", peer
    )

    assert outcome.exit_code == 1
    assert "distinct), not" in results.get("mixed-12", "query_tasks: not done").fault
    assert results.get("mixed-12", "query_tasks", "rescan").fault is None
    broken = results.get("mixed-12", "start to first task answer", "optimike")
    assert broken.fault
    assert broken not in results.product_faults()


def test_a_server_that_never_answers_is_stopped(tmp_path):
    command = [sys.executable, "-c", "import time; time.sleep(600)"]
    with Child(command, private_environment(tmp_path), 0.01) as server, pytest.raises(OutOfTime):
        StdioClient(server)
