"""The tools for project memory."""

from bench.client import Client
from bench.rig import Outcome, Rig, expect
from bench.systems import pluck
from bench.trials.base import Trials
from bench.workload import unused_day


class MemoryTrials(Trials):
    """They run in this order: the reads look for what the writes left."""

    _PROJECTS = 3

    def __init__(self, rig: Rig, client: Client) -> None:
        super().__init__(rig, client)
        self._objectives: dict[str, str] = {}
        self._decisions: list[tuple[str, str, str]] = []

    def _project(self, number: int) -> str:
        return f"bench-{number % self._PROJECTS}"

    def update_project_state(self, number: int) -> Outcome:
        project = self._project(number)
        objective = self._objectives[project] = self.prose.paragraph(30)
        steps = [self.prose.words(8) for _ in range(4)]
        seconds, note = self.call(
            "update_project_state", project=project, objective=objective, next_steps=steps
        )
        return self.on_disk(seconds, note["path"], objective)

    def capture_work_session(self, number: int) -> Outcome:
        summary, project = self.prose.paragraph(30), self._project(number)
        seconds, note = self.call("capture_work_session", project=project, summary=summary)
        return self.on_disk(seconds, note["path"], summary)

    def record_decision(self, number: int) -> Outcome:
        project, decision = self._project(number), self.prose.paragraph(40)
        title, context = f"{self.prose.title(3)} {number}", self.prose.paragraph(40)
        seconds, note = self.call(
            "record_decision", project=project, title=title, context=context, decision=decision
        )
        self._decisions.append((project, title, note["path"]))
        return self.on_disk(seconds, note["path"], decision)

    def append_daily_note(self, number: int) -> Outcome:
        content, day = self.prose.paragraph(20), unused_day(number % 10)
        seconds, note = self.call("append_daily_note", content=content, heading="Log", date=day)
        return self.on_disk(seconds, note["path"], content)

    def get_project_context(self, number: int) -> Outcome:
        project, objective = list(self._objectives.items())[number % len(self._objectives)]
        seconds, context = self.call("get_project_context", project=project)
        return expect(seconds, objective in str(context["project_state"]), True)

    def search_memory(self, number: int) -> Outcome:
        project, title, path = self._decisions[number % len(self._decisions)]
        seconds, hits = self.call("search_memory", query=title, project=project)
        return expect(seconds, path in pluck(hits, "path"), True)
