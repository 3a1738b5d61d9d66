from datetime import date

import pytest
from click.testing import CliRunner

from bench.generate import SHAPES, generate, main
from bench.rescan import add_backlinks, rescan


def contents(root):
    return {path.relative_to(root): path.read_bytes() for path in root.rglob("*.md")}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_generator_and_the_parser_agree_on_what_was_written(tmp_path, shape):
    written = generate(tmp_path, 20, shape)
    read = rescan(tmp_path)
    add_backlinks(read)

    assert written.tasks
    assert read.tasks == sorted(written.tasks)
    assert (read.notes, read.text_bytes) == (sorted(written.notes), written.text_bytes)
    assert all(sources <= written.backlinks[path] for path, sources in read.backlinks.items())


def test_the_seed_decides_the_bytes(tmp_path):
    first, same, other = (
        contents(generate(tmp_path / name, 20, seed=seed, today=date(2026, 3, 1)).root)
        for name, seed in (("a", 1), ("b", 1), ("c", 2))
    )
    assert first == same != other


def test_a_folder_with_files_is_left_alone(tmp_path):
    (tmp_path / "mine.md").write_text("Mine")
    result = CliRunner().invoke(main, [str(tmp_path), "--notes", "5"])
    assert result.exit_code == 1
    assert "not empty" in result.output
    assert [path.name for path in tmp_path.iterdir()] == ["mine.md"]
