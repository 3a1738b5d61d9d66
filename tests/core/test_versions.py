"""What keeps an index that a released version made usable in this one."""

from hashlib import sha1
from pathlib import Path

from tests.core.snapshots import contents
from vaultindex.index.rows.notes import TABLES
from vaultindex.index.schema import migration_files
from vaultindex.index.state import PARSER_VERSION

SAMPLE_VAULT = Path(__file__).parents[1] / "conformance" / "vault"
RELEASED_MIGRATIONS = {
    "0001_notes": "d7975a368a15",
    "0002_links": "0fcff07fbc18",
    "0003_tasks": "830f95701e24",
    "0004_search": "2ec2a0a4b547",
    "0005_agent_tasks": "1b73aa208bbf",
}
ROWS_BY_PARSER_VERSION = {1: "1fb26d17d87b", 2: "ae285d9dc2e3", 3: "ae285d9dc2e3"}


def digest(text):
    return sha1(text.encode()).hexdigest()[:12]


def test_released_migrations_are_never_edited():
    """Users' indexes have applied them already. Add a migration, and list it here on release."""
    found = {file.stem: digest(file.read_text("utf-8")) for file in migration_files()}
    assert {name: found.get(name) for name in RELEASED_MIGRATIONS} == RELEASED_MIGRATIONS
    assert RELEASED_MIGRATIONS


def test_a_change_in_the_rows_comes_with_a_new_parser_version(open_vault):
    """Otherwise users' indexes keep the old rows. Raise PARSER_VERSION, and add its digest."""
    rows = open_vault(SAMPLE_VAULT).read(contents)
    assert (
        digest(ascii([rows[table] for table in TABLES])) == ROWS_BY_PARSER_VERSION[PARSER_VERSION]
    )
