"""The tools that read notes and tasks."""

import re
from collections import Counter
from datetime import timedelta
from functools import cached_property
from random import Random

from bench.rig import Outcome, expect
from bench.systems import own_query, pluck
from bench.trials.base import Trials
from bench.workload import HIT_LIMIT, TASK_LIMIT, TaskQuery


class ReadTrials(Trials):
    def list_all_tasks(self, number: int) -> Outcome:
        total = len(self.truth.tasks)
        offset = Random(number).randrange(max(1, min(total, 1000)))
        seconds, tasks = self.call(
            "list_all_tasks", offset=offset, responseLimit=TASK_LIMIT, applyGlobalFilter=True
        )
        page = self.workload.task_query(0)._replace(
            text="all", matches=lambda _: True, limit=min(TASK_LIMIT, total - offset)
        )
        return Outcome(seconds, self.workload.judge_tasks(page, pluck(tasks, "id")))

    def arranged_tasks(self, instruction: str, number: int) -> Outcome:
        """A task with several tags is in several groups, so it may repeat."""
        query = self.workload.task_query(number, "not done")
        text = own_query(f"{query.text}\n{instruction}")
        seconds, tasks = self.call("query_tasks", query=text, responseLimit=query.limit)
        ids = pluck(tasks, "id")
        if instruction == "group by tags" and len(ids) > len(set(ids)):
            ids = list(dict.fromkeys(ids))
            query = query._replace(limit=len(ids))
        return Outcome(seconds, self.workload.judge_tasks(query, ids))

    def few_of_each_note(self, number: int) -> Outcome:
        query = self.workload.task_query(number, "not done")
        text = own_query(f"{query.text}\ngroup by filename\nlimit groups 3")
        seconds, tasks = self.call("query_tasks", query=text, responseLimit=query.limit)
        query = query._replace(limit=min(query.limit, self._three_of_each_name))
        return Outcome(seconds, self.workload.judge_tasks(query, pluck(tasks, "id")))

    @cached_property
    def _three_of_each_name(self) -> int:
        names = Counter(task.path.rpartition("/")[2] for task in self.truth.tasks if not task.done)
        return sum(min(count, 3) for count in names.values())

    def last_done(self, number: int) -> Outcome:
        query = TaskQuery(f"done\nsort by done reverse\n# {number}", lambda task: task.done)
        text = own_query(query.text)
        seconds, tasks = self.call("query_tasks", query=text, responseLimit=query.limit)
        return Outcome(seconds, self.workload.judge_tasks(query, pluck(tasks, "id")))

    def tasks_by_heading(self, number: int) -> Outcome:
        """A generated vault has all its tasks under one heading, so most words find none."""
        word = self.prose.words(1).lower() if number else "tasks"
        text = own_query(f"not done\nheading includes {word}")
        seconds, tasks = self.call("query_tasks", query=text, responseLimit=TASK_LIMIT)
        if not self.truth.generated:
            return expect(seconds, [t for t in tasks if word not in t["heading"].lower()], [])
        query = TaskQuery(text, lambda task: not task.done and word in "tasks")
        return Outcome(seconds, self.workload.judge_tasks(query, pluck(tasks, "id")))

    def tasks_by_pattern(self, number: int) -> Outcome:
        query = self.workload.task_query(number, "a description")
        text = re.sub("description includes (.*)", r"description regex matches /\1/i", query.text)
        seconds, tasks = self.call("query_tasks", query=own_query(text), responseLimit=query.limit)
        return Outcome(seconds, self.workload.judge_tasks(query, pluck(tasks, "id")))

    def search_folder(self, number: int) -> Outcome:
        paths = (self.workload.notes[(number + step) % len(self.workload.notes)] for step in (0, 1))
        folder = next((path.partition("/")[0] for path in paths if "/" in path), "")
        inside = [path for path in self.truth.notes if not folder or path.startswith(f"{folder}/")]
        seconds, hits = self.call("search_notes", folder=folder, limit=HIT_LIMIT)
        found = set(pluck(hits, "path")).intersection(inside)
        return expect(seconds, len(found), min(HIT_LIMIT, len(inside)))

    def read_note(self, number: int, render: bool = False) -> Outcome:
        path = self.workload.note(number)
        seconds, note = self.call("read_note", path=path, render=render)
        if render and not self.truth.generated:
            return expect(seconds, note["path"], path)
        # A long note is cut.
        return expect(seconds, note["content"].split()[:50], self.workload.text(path).split()[:50])

    def outline_note(self, number: int) -> Outcome:
        path = self.workload.note(number)
        seconds, outline = self.call("outline_note", path=path)
        lines = self.workload.text(path).replace("\r\n", "\n").split("\n")
        headings = outline.get("headings", [])
        if not self.truth.generated:
            return expect(seconds, [h for h in headings if not lines[h["line"] - 1].strip()], [])
        wanted = [at for at, line in enumerate(lines, 1) if re.match("#+ ", line)]
        return expect(seconds, pluck(headings, "line")[:20], wanted[:20])

    def note_links(self, number: int) -> Outcome:
        path = self.workload.note(number)
        seconds, links = self.call("note_links", path=path)
        found, known = set(pluck(links["backlinks"], "path")), self.truth.backlinks[path]
        if self.truth.generated and found - known:
            return Outcome(seconds, f"{min(found - known)} does not link to {path}")
        # A long list is cut.
        return expect(seconds, known - found if len(links["backlinks"]) < 30 else set(), set())

    def query_sql(self, number: int) -> Outcome:
        day = (self.truth.today + timedelta(number - 50)).isoformat()
        sql = (
            f"SELECT path, line FROM tasks WHERE due = '{day}' "
            "AND status_type IN ('TODO', 'IN_PROGRESS', 'ON_HOLD')"
        )
        seconds, rows = self.call("query_sql", sql=sql, limit=TASK_LIMIT)
        query = self.workload.task_query(0)._replace(
            text=sql, matches=lambda task: task.due == day and not task.done
        )
        ids = [f"{row['path']}:{row['line']}" for row in rows]
        return Outcome(seconds, self.workload.judge_tasks(query, ids))

    def vault_status(self, _: int) -> Outcome:
        seconds, status = self.call("vault_status")
        return expect(seconds, status["notes"], len(self.truth.notes))
