"""Time every tool over stdio."""

from collections.abc import Callable
from functools import partial

from bench.client import Client, StdioClient
from bench.rig import Outcome, Rig, expect
from bench.sections.baseline import time_bare_write
from bench.systems import Product, pluck
from bench.trials.agent_tasks import AgentTrials
from bench.trials.memory import MemoryTrials
from bench.trials.reads import ReadTrials
from bench.trials.writes import BATCH_SIZE, ChangeTrials, NoteTrials

_TIMED_IN_OTHER_SECTIONS = {"query_tasks", "search_notes", "query_dataview", "query_base"}
_ARRANGEMENTS = ("group by folder", "group by tags", "sort by description", "sort by path")


def time_tools(rig: Rig, product: Product) -> None:
    with product.start_server("--tools", "all") as server:
        client = StdioClient(server)
        trials = _trials(rig, client)
        offered = set(pluck(client.request("tools/list").value["tools"], "name"))
        timed = _TIMED_IN_OTHER_SECTIONS | {name.split()[1].strip(",") for name in trials}
        if untimed := offered - timed:
            rig.fail("every tool", f"no trial for {', '.join(sorted(untimed))}")
        time_bare_write(rig)
        rig.time("ping", partial(_ping, client))
        for measure, trial in trials.items():
            rig.time(measure, trial)


def _ping(client: Client, _: int) -> Outcome:
    return expect(*client.request("ping"), {})


def _trials(rig: Rig, client: Client) -> dict[str, Callable[[int], Outcome]]:
    """The reads that are judged by the vault's truth come before anything changes it."""
    reads, notes = ReadTrials(rig, client), NoteTrials(rig, client)
    agents, memory = AgentTrials(rig, client), MemoryTrials(rig, client)
    changes = ChangeTrials(rig, client)
    return {
        "read: list_all_tasks": reads.list_all_tasks,
        **{
            f"read: query_tasks, {instruction}": partial(reads.arranged_tasks, instruction)
            for instruction in _ARRANGEMENTS
        },
        "read: query_tasks, three of each note": reads.few_of_each_note,
        "read: query_tasks, the last done": reads.last_done,
        "read: query_tasks, a heading": reads.tasks_by_heading,
        "read: query_tasks, a regular expression": reads.tasks_by_pattern,
        "read: search_notes, newest in a folder": reads.search_folder,
        "read: read_note": reads.read_note,
        "read: read_note, rendered": partial(reads.read_note, render=True),
        "read: outline_note": reads.outline_note,
        "read: note_links": reads.note_links,
        "read: query_sql": reads.query_sql,
        "read: vault_status": reads.vault_status,
        "write: add_inline_task": notes.add_inline_task,
        "write: edit_inline_task": notes.edit_inline_task,
        "write: create_note": notes.create_note,
        "write: edit_note": notes.edit_note,
        "write: move_note, with one backlink": notes.move_note,
        "write: delete_note": notes.delete_note,
        "read: list_changes": changes.list_changes,
        "write: undo_change": changes.undo_change,
        "write: rename, a tag in one note": changes.rename,
        f"many: batch, of {BATCH_SIZE} edits": changes.batch,
        "many: undo_change, of that batch": changes.undo_batch,
        f"many: rename, a property in {BATCH_SIZE} notes": changes.rename_property,
        "many: rename, a heading and a link to it": changes.rename_heading,
        f"many: move_note, a folder of {BATCH_SIZE} notes": changes.move_folder,
        "many: edit_inline_task, to another note": changes.move_task,
        "write: task_create": agents.task_create,
        "read: task_get": agents.task_get,
        "read: task_list": agents.task_list,
        "read: task_list, unfiltered": agents.task_list_all,
        "write: task_update": agents.task_update,
        "write: task_claim": agents.task_claim,
        "write: task_delete": agents.task_delete,
        "write: update_project_state": memory.update_project_state,
        "write: capture_work_session": memory.capture_work_session,
        "write: record_decision": memory.record_decision,
        "write: append_daily_note": memory.append_daily_note,
        "read: get_project_context": memory.get_project_context,
        "read: search_memory": memory.search_memory,
    }
