"""Real databases of each format version. Later versions must open them: never regenerate them."""

import json
import lzma
import shutil
from pathlib import Path

import pytest

from tests.core.snapshots import assert_equals_fresh_build, tree
from tests.support import call, write_files
from tests.systems import needs_file_modes
from vaultindex.changes import journal
from vaultindex.index.derived import pdf_texts

HERE = Path(__file__).parent


def unpack(name, to):
    write_files(to.parent, {to.name: lzma.decompress((HERE / name).read_bytes())})


def test_an_index_of_version_1_is_migrated(tmp_path, open_vault):
    vault = open_vault(shutil.copytree(HERE / "v1", tmp_path / "vault"))
    unpack("index_v1.db.xz", vault.index_path)
    inode = vault.index_path.stat().st_ino
    assert_equals_fresh_build(vault)
    assert [task["id"] for task in call(vault, "task_list")] == [1, 2, 3]
    assert vault.index_path.stat().st_ino == inode


def test_a_journal_of_version_1_is_listed_and_undone(make_vault, monkeypatch):
    monkeypatch.setattr(journal, "KEPT_SECONDS", 10**10)
    vault = make_vault(
        {
            "Home/Painting.md": "# Plan\n\n- [ ] Paint the café\n- [ ] Buy brushes\n",
            "Links.md": "See [[Painting]].\n",
            "Old.md": "Old\n",
        }
    )
    unpack("journal_v1.db.xz", vault.journal.file)
    assert [(each["tool"], each.get("undone")) for each in call(vault, "list_changes")] == [
        ("undo_change", None),
        ("batch", True),
        ("move_note", None),
        ("add_inline_task", None),
    ]
    assert [call(vault, "undo_change")["undone"] for _ in range(2)] == [2, 1]
    assert tree(vault.root) == {
        "Plan.md": "# Plan\n\n- [ ] Paint the café\n".encode(),
        "Links.md": b"See [[Plan]].\n",
        "Old.md": b"Old\n",
    }


@needs_file_modes
@pytest.mark.parametrize(("version", "mode"), [("v1_deletion", 0o600), ("v2", 0o604)])
def test_a_journal_restores_a_deleted_note_to_no_more_readers(
    make_vault, monkeypatch, version, mode
):
    monkeypatch.setattr(journal, "KEPT_SECONDS", 10**10)
    vault = make_vault({"Other.md": ""})
    unpack(f"journal_{version}.db.xz", vault.journal.file)
    call(vault, "undo_change")
    assert (vault.root / "Diary.md").read_bytes() == b"Dear diary\n"
    assert (vault.root / "Diary.md").stat().st_mode & 0o777 == mode


def test_a_second_database_of_version_1_keeps_its_texts_and_vectors(
    tmp_path, open_vault, monkeypatch
):
    monkeypatch.setattr(pdf_texts, "_PROCESS", "no.such.module")
    vault = open_vault(shutil.copytree(HERE / "derived_v1", tmp_path / "vault"))
    unpack("derived_v1.db.xz", vault.index.derived.path)
    chosen = {"name": "a/b", "folder": "c", "fingerprint": "4b41db1a", "unrelated": 0, "spread": 1}
    write_files(vault.embeddings.choice_file.parent, {"meaning.json": json.dumps(chosen)})
    (hit,) = call(vault, "search_notes", query="walnut", meaning=False)
    assert hit["path"] == "Manual.pdf"
    assert call(vault, "vault_status")["meaning"] == {"model": "a/b", "files": 2, "waiting": 0}
