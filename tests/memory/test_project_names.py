import os

import pytest

from tests.support import call, reply
from vaultindex.errors import VaultError

PROJECTS = "AI Memory/Projects"


def state_of(vault, project):
    return call(vault, "get_project_context", project=project)["project_state"]


def listed(vault):
    return call(vault, "get_project_context")["projects"]


def with_folders(make_vault, *names):
    return make_vault({f"{PROJECTS}/{name}/Project State.md": f"Sell {name}." for name in names})


def test_every_listed_name_opens_its_own_folder(make_vault):
    names = ["My Shop", "my-shop", "Café_2", "🔥", "C++", "c", "v1.10", "v11.0", "Blog", "a: b"]
    vault = with_folders(make_vault, *names[: -1 if os.name == "nt" else None])
    before = listed(vault)
    for name in before:
        path = f"{PROJECTS}/{name}/Project State.md"
        assert state_of(vault, name) == f"Sell {name}."
        hits = call(vault, "search_memory", query="sell", project=name)
        assert [hit["path"] for hit in hits] == [path]
        assert call(vault, "update_project_state", project=name, notes=["n"])["path"] == path
    assert listed(vault) == before
    assert '"my-shop"' in reply(vault, "get_project_context", project="My Shop").remarks[0]


def test_a_folder_named_by_hand_opens_by_its_slug(make_vault):
    vault = with_folders(make_vault, "My Shop", "App 2.0", "A B", "A_B")
    assert state_of(vault, "my-shop") == state_of(vault, "MY_SHOP") == "Sell My Shop."
    assert state_of(vault, "app-20") == state_of(vault, "app 2.0") == "Sell App 2.0."
    with pytest.raises(VaultError, match="A B, A_B"):
        state_of(vault, "a-b")


@pytest.mark.parametrize("stored", [[], ["v110"]])
def test_projects_differ_in_where_their_digits_are_separated(make_vault, stored):
    vault = with_folders(make_vault, *stored)
    for name in ("v1.10", "v11.0"):
        call(vault, "update_project_state", project=name, objective=f"Ship {name}")
        call(vault, "task_create", subject=name, tags=[name])
    call(vault, "task_create", subject="by slug", tags=["v110"], priority=0)
    call(vault, "task_create", subject="both", tags=["v110", "v1.10"])
    assert listed(vault) == ["v11-0", "v110"]
    first = ["by slug", "v1.10", "both"]
    for name, own, tasks in [
        ("v1.10", "v1.10", first),
        ("v110", "v1.10", first),
        ("v11.0", "v11.0", ["v11.0"]),
    ]:
        context = call(vault, "get_project_context", project=name)
        assert f"Ship {own}" in context["project_state"]
        assert [task["subject"] for task in context["open_tasks"]] == tasks
