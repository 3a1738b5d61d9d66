import re

import pytest

from tests.support import call, reply
from vaultindex.errors import VaultError
from vaultindex.formats.agent_task.comments import with_both_sides_comments
from vaultindex.memory.briefing import as_markdown

TASKS = "AI Memory/Tasks"


@pytest.fixture
def vault(make_vault):
    return make_vault()


def create(vault, *tasks):
    for task in tasks:
        call(vault, "task_create", subject="t", **task)


def ids(vault, **filters):
    return [task["id"] for task in call(vault, "task_list", **filters)]


def claimed(vault, owner="kim", **arguments):
    return call(vault, "task_claim", owner=owner, **arguments)["id"]


def test_a_claim_takes_the_most_urgent_task_of_its_tag(vault):
    shop = {"tags": ["My Shop"]}
    create(vault, shop, {"tags": ["blog"], "priority": 0}, shop | {"priority": 1}, {"priority": 4})
    assert ids(vault, order="priority") == ids(vault, order="priority", ready=True) == [2, 3, 1, 4]
    with pytest.raises(VaultError, match='no tag "my-shop"'):
        claimed(vault, taskId=2, tag="my-shop")
    assert [claimed(vault, tag="my-shop") for _ in range(2)] == [3, 1]
    with pytest.raises(VaultError, match='No task with the tag "my-shop" is ready'):
        claimed(vault, tag="my-shop")
    with pytest.raises(VaultError, match="0, the most urgent, to 4"):
        call(vault, "task_update", taskId=4, priority=5)


def test_a_parent_waits_for_its_children(vault):
    create(vault, {"priority": 0}, {"parent": 1}, {"parent": 1}, {})
    assert (ids(vault, parent=1), ids(vault, ready=True)) == ([2, 3], [2, 3, 4])
    with pytest.raises(VaultError, match="open children: 2, 3"):
        claimed(vault, taskId=1)
    call(vault, "task_update", taskId=2, status="cancelled")
    assert "parent" not in call(vault, "task_update", taskId=3, parent=0)
    assert claimed(vault) == 1
    call(vault, "task_update", taskId=4, parent=1)
    assert (
        "open children: 4" in reply(vault, "task_update", taskId=1, status="completed").remarks[0]
    )
    call(vault, "task_delete", taskId=1)
    assert "parent" not in (vault.root / TASKS / "4-t.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("task_update", {"taskId": 1, "parent": 1}),
        ("task_update", {"taskId": 1, "parent": 3}),
        ("task_update", {"taskId": 3, "addBlockedBy": [1]}),
        ("task_update", {"taskId": 1, "addBlocks": [3]}),
        ("task_create", {"subject": "t", "parent": 2, "blockedBy": [1]}),
    ],
)
def test_a_child_cannot_wait_for_its_ancestor(vault, tool, arguments):
    create(vault, {}, {"parent": 1}, {"parent": 2})
    with pytest.raises(VaultError, match="cycle"):
        call(vault, tool, **arguments)


@pytest.mark.parametrize("status", ["completed", "cancelled"])
def test_reopening_a_blocker_blocks_again(vault, status):
    create(vault, {}, {"blockedBy": [1]})
    dependent = (vault.root / TASKS / "2-t.md").read_bytes()
    call(vault, "task_update", taskId=1, status=status)
    assert ids(vault, ready=True) == [2]
    remarks = reply(vault, "task_update", taskId=1, status="pending").remarks
    assert (ids(vault, ready=True), remarks) == ([1], ["Task 1 blocks these again: 2."])
    assert (vault.root / TASKS / "2-t.md").read_bytes() == dependent
    assert "blocked by 1" in reply(vault, "task_update", taskId=2, status="completed").remarks[0]


def test_all_that_is_listed_as_ready_can_be_claimed(vault):
    create(vault, {"owner": "sam"}, {}, {"parent": 2}, {"blockedBy": [3]}, {})
    (vault.root / TASKS / "5-twin.md").write_bytes((vault.root / TASKS / "5-t.md").read_bytes())
    assert (ids(vault, ready=True), ids(vault, ready=True, owner="sam")) == ([3], [1])
    assert (claimed(vault, taskId=3), claimed(vault, "sam")) == (3, 1)


def test_a_takeover_names_the_present_owner(vault):
    create(vault, {}, {})
    claimed(vault, "dead")
    with pytest.raises(VaultError, match=r"last changed at 2.*take_from"):
        claimed(vault, taskId=1)
    with pytest.raises(VaultError, match="has no owner"):
        claimed(vault, taskId=2, take_from="dead")
    task = call(vault, "task_claim", owner="kim", take_from="dead")
    assert (task["id"], task["owner"]) == (1, "kim")
    assert task["description"].endswith(": kim took over from dead.")
    with pytest.raises(VaultError, match="left to take from dead"):
        claimed(vault, "sam", take_from="dead")


def test_comments_are_appended_and_outlive_the_description(vault):
    create(vault, {"description": "Old"})
    call(vault, "task_update", taskId=1, comment="One\n---\n## Comments")
    call(vault, "task_update", taskId=1, comment="token=abc", description="New")
    description = call(vault, "task_get", taskId=1)["description"]
    assert re.sub(r"\d{4}-\S+Z", "TIME", description) == (
        "New\n\n## Comments\n\n- TIME: One\n  ---\n  ## Comments\n- TIME: token=[redacted-secret]"
    )


@pytest.mark.parametrize(
    ("lines", "priority", "parent"),
    [
        ('priority: P0 # now\nparent: "[[1-epic|Epic]]"', 0, 1),
        ("priority: high\nparent: #1", 1, 1),
        ("priority: {a: [}\nparent: the shop\nuid: [\nuids: ?", 2, None),
    ],
)
def test_the_new_keys_as_people_write_them(make_vault, lines, priority, parent):
    task = "---\nid: {}\nsubject: t\nstatus: pending\n{}\n---\n".format
    vault = make_vault({f"{TASKS}/1-epic.md": task(1, ""), f"{TASKS}/2.md": task(2, lines)})
    row = call(vault, "task_list", ready=True)[-1]
    assert (row["id"], row["priority"], row.get("parent")) == (2, priority, parent)


def test_a_child_without_tags_joins_its_parents_project(vault):
    create(vault, {"tags": ["shop"]}, {"parent": 1}, {"parent": 2, "tags": []}, {})
    assert call(vault, "task_update", taskId=4, parent=1)["tags"] == ["shop"]
    other = reply(vault, "task_create", subject="t", parent=1, tags=["blog"])
    assert other.value["tags"] == ["blog"]
    assert "none of its parent's tags (shop)" in other.remarks[0]
    assert [claimed(vault, tag="shop") for _ in range(2)] == [3, 4]
    call(vault, "task_update", taskId=4, status="completed")
    briefing = as_markdown(call(vault, "get_project_context", project="shop"), [])
    assert "- 1: t (P2; waits for 2, 5)\n- 2: t (P2; part of 1; waits for 3)" in briefing


def test_a_refused_claim_says_what_to_change(vault):
    create(vault, {"tags": ["shop"]}, {"tags": ["blog"]}, {"owner": "kim"})
    for task_id in (1, 3):
        with pytest.raises(VaultError, match="Leave out take_from"):
            claimed(vault, taskId=task_id, take_from="ann")
    assert [claimed(vault), claimed(vault)] == [1, 2]
    with pytest.raises(VaultError, match=r"is ready for kim. In progress: 1 \(kim\).$"):
        claimed(vault, tag="Shop")
    with pytest.raises(VaultError, match=r'^No task has the tag "shpo". Did you mean "shop"\?$'):
        claimed(vault, tag="shpo")


def add_by_hand(vault, name, text):
    with (vault.root / TASKS / name).open("a", encoding="utf-8") as file:
        file.write(text)


def described(vault, **change):
    description = call(vault, "task_update", taskId=1, **change)["description"]
    return re.sub(r"\d{4}-\S+Z", "TIME", description)


def test_a_description_that_was_read_earlier_keeps_the_comments_since(vault):
    create(vault, {"description": "Old"})
    read = call(vault, "task_update", taskId=1, comment="One")["description"]
    call(vault, "task_update", taskId=1, comment="One")
    call(vault, "task_update", taskId=1, comment="Two\n\nlines")
    add_by_hand(vault, "1-t.md", "\nA reply\n")
    assert described(vault, description=read.replace("Old", "New") + "\n\n## Plan\n\nGo") == (
        "New\n\n## Comments\n\n- TIME: One\n- TIME: One\n- TIME: Two\n\n  lines\n\nA reply"
        "\n\n## Plan\n\nGo"
    )


@pytest.mark.parametrize("comments", ["Legal: wait", "```sh\n# run\nmake\n```\n\n### More\n\nText"])
def test_comments_without_a_time_outlive_the_description(vault, comments):
    create(vault, {"description": f"Old\n\n## Comments\n\n{comments}"})
    assert described(vault, description="New") == f"New\n\n## Comments\n\n{comments}"
    assert described(vault, description="", comment="One") == (
        f"## Comments\n\n{comments}\n\n- TIME: One"
    )


def test_a_heading_in_a_code_block_starts_no_comments(vault):
    create(vault, {"description": "```\n## Comments\n\nAn example\n```"})
    assert described(vault, description="```\nopen", comment="One").count("## Comments") == 1
    assert described(vault, description="New") == "New\n\n## Comments\n\n- TIME: One"


def test_a_comment_goes_above_a_later_section(vault):
    create(vault, {})
    call(vault, "task_update", taskId=1, comment="One")
    add_by_hand(vault, "1-t.md", "\n## Findings\n\nMine\n")
    assert described(vault, comment="Two") == (
        "## Comments\n\n- TIME: One\n- TIME: Two\n\n## Findings\n\nMine"
    )


def test_merged_comments_stay_above_a_later_section():
    top, below = "---\nid: 1\n---\n\n## Comments\n\nBy hand\n\n", "\n## Findings\n\nMine\n"
    early, late = "- 2026-03-06T10:00:00Z: a\n", "- 2026-03-06T11:00:00Z: b\n"
    text = f"{top}<<<<<<< ours\n{late}=======\n{early}>>>>>>> theirs\n{below}"
    assert with_both_sides_comments(text, ()) == top + early + late + below


def test_tags_differ_in_where_their_digits_are_separated(vault):
    create(vault, {"tags": ["v1.10"]}, {"tags": ["v11.0"]}, {"tags": ["v110"]})
    assert [ids(vault, tag=tag) for tag in ("#V1_10", "v11.0", "v110")] == [[1], [2], [3]]
    assert claimed(vault, tag="v11.0") == 2


def test_a_tag_that_finds_nothing_is_explained(vault):
    create(vault, {"tags": ["Shop/api", "shopping"]})
    assert "not included: Shop/api." in reply(vault, "task_list", tag="shop").remarks[0]
    assert 'Did you mean "shopping"' in reply(vault, "task_list", tag="shoping").remarks[0]
    assert not reply(vault, "task_list", tag="shopping", status="completed").remarks
    with pytest.raises(VaultError, match="not included: Shop/api"):
        claimed(vault, tag="shop")


def test_a_claim_names_the_blockers_that_are_missing(vault):
    create(vault, {}, {}, {}, {"blockedBy": [1, 2, 3]})
    call(vault, "task_update", taskId=2, status="completed")
    folder = vault.root / TASKS
    (folder / "Later").mkdir()
    for name in ("1-t.md", "2-t.md"):
        (folder / name).rename(folder / "Later" / name)
    (folder / "3-t.md").unlink()
    assert "not known to be finished: 1, 3." in reply(vault, "task_claim", owner="kim").remarks[0]


def test_a_key_that_is_given_twice_is_a_problem(make_vault):
    task = "---\nid: {}\nsubject: t\nstatus: pending\n{}\n---\n".format
    lines = ["owner: a\nowner: a", "blockedBy: [1]\nblockedBy: []", "owner: kim\nOwner:"]
    vault = make_vault({f"{TASKS}/{n}.md": task(n, each) for n, each in enumerate(lines, 1)})
    assert (ids(vault, ready=True), ids(vault, ready=True, owner="a")) == ([], [1])
    assert "blockedBy is on lines 5 and 6" in reply(vault, "task_get", taskId=2).remarks[0]
    with pytest.raises(VaultError, match="blocked by 1"):
        claimed(vault, taskId=2)
    call(vault, "task_update", taskId=2, addBlockedBy=[3])
    mended = reply(vault, "task_get", taskId=2)
    assert mended.value["blockedBy"] == [1, 3]
    assert not mended.remarks
