"""The tools that change notes, and those that list and undo changes."""

from bench.rig import Outcome, expect
from bench.trials.base import Trials

BATCH_SIZE = 100


class NoteTrials(Trials):
    def _new_note(self, name: str, content: str) -> tuple[float, str]:
        seconds, note = self.call("create_note", path=f"Bench/{name}.md", content=content)
        return seconds, note["path"]

    def add_inline_task(self, number: int) -> Outcome:
        words, path = self.prose.words(6), self.workload.editable_note(number)
        seconds, _ = self.call("add_inline_task", description=words, path=path, due="tomorrow")
        return self.on_disk(seconds, path, words)

    def edit_inline_task(self, number: int) -> Outcome:
        words, path = self.prose.words(6), self.workload.editable_note(number)
        task = self.call("add_inline_task", description=words, path=path).value[0]
        seconds, tasks = self.call(
            "edit_inline_task", id=task["id"], expected=task["originalMarkdown"], status="done"
        )
        if tasks[0]["status"] != "complete":
            return Outcome(seconds, f"{task['id']} is not complete")
        return self.on_disk(seconds, path, tasks[0]["originalMarkdown"])

    def create_note(self, number: int) -> Outcome:
        content = self.prose.paragraph(300)
        return self.on_disk(*self._new_note(f"created {number}", content), content)

    def edit_note(self, number: int) -> Outcome:
        content, path = self.prose.paragraph(30), self.workload.editable_note(number)
        seconds, _ = self.call("edit_note", path=path, operation="append", content=content)
        return self.on_disk(seconds, path, content)

    def move_note(self, number: int) -> Outcome:
        _, path = self._new_note(f"to move {number}", self.prose.paragraph(300))
        _, source = self._new_note(f"links {number}", f"[[to move {number}]]")
        seconds, _ = self.call("move_note", path=path, to=f"Bench/moved {number}.md")
        return self.on_disk(seconds, source, f"moved {number}]]")

    def delete_note(self, number: int) -> Outcome:
        _, path = self._new_note(f"to delete {number}", self.prose.paragraph(300))
        seconds, _ = self.call("delete_note", path=path)
        return expect(seconds, (self.truth.root / path).exists(), False)


class ChangeTrials(NoteTrials):
    def list_changes(self, number: int) -> Outcome:
        _, path = self._new_note(f"listed {number}", self.prose.paragraph(30))
        seconds, changes = self.call("list_changes", limit=20)
        return expect(seconds, changes[0]["paths"], [path])

    def undo_change(self, number: int) -> Outcome:
        path = self.workload.editable_note(number)
        before = self.workload.text(path)
        self.call("edit_note", path=path, operation="append", content=self.prose.paragraph(30))
        seconds, _ = self.call("undo_change")
        return expect(seconds, self.workload.text(path), before)

    def batch(self, number: int) -> Outcome:
        content = self.prose.paragraph(10)
        paths = [self.workload.editable_note(number + step) for step in range(BATCH_SIZE)]
        edits = [{"path": path, "operation": "append", "content": content} for path in paths]
        seconds, _ = self.call(
            "batch", calls=[{"tool": "edit_note", "arguments": edit} for edit in edits]
        )
        return expect(seconds, [p for p in paths if content not in self.workload.text(p)], [])

    def rename(self, number: int) -> Outcome:
        _, path = self._new_note(f"tagged {number}", f"#bench-old-{number}")
        seconds, _ = self.call("rename", kind="tag", old=f"bench-old-{number}", new=f"new-{number}")
        return self.on_disk(seconds, path, f"#new-{number}")

    def _new_notes(self, folder: str, content: str) -> list[str]:
        """Written as an editor would, and indexed before the clock starts."""
        (self.truth.root / folder).mkdir(parents=True)
        paths = [f"{folder}/{self.prose.title()} {place}.md" for place in range(BATCH_SIZE)]
        for path in paths:
            (self.truth.root / path).write_bytes(f"{content}\n{self.prose.paragraph(300)}".encode())
        self.call("query_sql", sql="SELECT 1")
        return paths

    def rename_property(self, number: int) -> Outcome:
        paths = self._new_notes(f"Bench/property {number}", f"---\nold{number}: 1\n---")
        seconds, _ = self.call("rename", kind="property", old=f"old{number}", new=f"new{number}")
        return self.on_disk(seconds, paths[-1], f"new{number}: 1")

    def rename_heading(self, number: int) -> Outcome:
        _, path = self._new_note(f"headed {number}", "# Old")
        _, source = self._new_note(f"to heading {number}", f"[[headed {number}#Old]]")
        seconds, _ = self.call("rename", kind="heading", path=path, old="Old", new="New")
        return self.on_disk(seconds, source, "#New]]")

    def move_folder(self, number: int) -> Outcome:
        folder = f"Bench/folder {number}"
        path = self._new_notes(folder, "")[0]
        _, source = self._new_note(f"to folder {number}", f"[[{path}]]")
        seconds, _ = self.call("move_note", path=folder, to=f"Bench/moved folder {number}")
        return self.on_disk(seconds, source, f"moved folder {number}/")

    def undo_batch(self, number: int) -> Outcome:
        path = self.workload.editable_note(number)
        before = self.workload.text(path)
        self.batch(number)
        seconds, _ = self.call("undo_change")
        return expect(seconds, self.workload.text(path), before)

    def move_task(self, number: int) -> Outcome:
        words = self.prose.words(6)
        _, path = self._new_note(f"with a task {number}", f"- [ ] {words}")
        _, other = self._new_note(f"for a task {number}", self.prose.paragraph(300))
        seconds, _ = self.call(
            "edit_inline_task", id=f"{path}:1", expected=f"- [ ] {words}", move_to=other
        )
        return self.on_disk(seconds, other, words)
