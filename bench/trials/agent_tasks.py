"""The tools for agent tasks."""

from bench.client import Client
from bench.rig import Outcome, Rig, expect
from bench.systems import pluck
from bench.trials.base import Trials


class AgentTrials(Trials):
    def __init__(self, rig: Rig, client: Client) -> None:
        super().__init__(rig, client)
        self._subjects: dict[object, str] = {}

    def _new_task(self) -> object:
        return self.call("task_create", subject=self.prose.title(4)).value["id"]

    def task_create(self, number: int) -> Outcome:
        subject = self.prose.title(4)
        seconds, task = self.call(
            "task_create", subject=subject, description=self.prose.paragraph(40), tags=["bench"]
        )
        self._subjects[task["id"]] = subject
        return expect(seconds, (task["subject"], len(self._subjects)), (subject, number + 1))

    def task_get(self, number: int) -> Outcome:
        task_id, subject = list(self._subjects.items())[number % len(self._subjects)]
        seconds, task = self.call("task_get", taskId=task_id)
        return expect(seconds, task["subject"], subject)

    def task_list(self, number: int) -> Outcome:
        """The last twenty or fewer, so that the page is as long in any vault."""
        offset = max(0, len(self._subjects) - 20) + number % 3
        seconds, tasks = self.call("task_list", tag="bench", ready=True, offset=offset)
        return expect(seconds, pluck(tasks, "id"), list(self._subjects)[offset:])

    def task_list_all(self, number: int) -> Outcome:
        offset = number % len(self._subjects)
        seconds, tasks = self.call("task_list", offset=offset)
        sql = f"SELECT id FROM agent_tasks ORDER BY id + 0 LIMIT 20 OFFSET {offset}"
        wanted = pluck(self.call("query_sql", sql=sql).value, "id")
        return expect(seconds, [*map(str, pluck(tasks[:20], "id"))], [*map(str, wanted)])

    def task_update(self, number: int) -> Outcome:
        task_id = list(self._subjects)[number % len(self._subjects)]
        description = self.prose.paragraph(40)
        seconds, _ = self.call("task_update", taskId=task_id, description=description)
        stored = self.call("task_get", taskId=task_id).value
        return expect(seconds, stored["description"], description)

    def task_claim(self, number: int) -> Outcome:
        self._new_task()
        owner = f"claimant-{number}"
        seconds, task = self.call("task_claim", owner=owner)
        return expect(seconds, (task["owner"], task["status"]), (owner, "in_progress"))

    def task_delete(self, _: int) -> Outcome:
        task_id = self._new_task()
        seconds, _result = self.call("task_delete", taskId=task_id)
        sql = f"SELECT id FROM agent_tasks WHERE id = '{task_id}'"
        return expect(seconds, self.call("query_sql", sql=sql).value, [])
