"""Stage the opposite of a step, for an undo or a rollback. What others wrote since stays."""

import re
from collections import Counter

from vaultindex.errors import VaultError
from vaultindex.files import writer
from vaultindex.files.access import PRIVATE, Access
from vaultindex.files.paths import NoteExists
from vaultindex.files.staging import Staging, Step
from vaultindex.text.folding import fold_case

_KEY = re.compile(r"(?m)^([^\s#-][^:\r\n]*):")
_SHOWN_LINES = 8


class Conflict(VaultError):
    pass


def stage_opposite(files: Staging, step: Step) -> bool:
    """Stages nothing if the step is not in effect. False for such a write."""
    if step.action == "write":
        return _take_back_write(files, step)
    if step.action == "move":
        _take_back_move(files, step)
    elif step.action == "make_folder":
        files.remove_folder_if_empty(step.path)
    else:
        files.make_folder(step.path, lambda _: step.access)
    return True


def _take_back_write(files: Staging, step: Step) -> bool:
    path, current = step.path, writer.read_to_change(files, step.path)
    if current == step.old:
        return False
    if current == step.new:
        restored = step.old
    elif current is None:
        raise Conflict(f'"{path}" has been moved or deleted since.')
    elif step.new is None:
        raise Conflict(f'Another "{path}" has been made since.')
    elif step.old is None:
        raise Conflict(f'"{path}" was made by it, and has been edited since.')
    else:
        restored = _merged(path, step.old, step.new, current)
    writer.refuse_read_only(files, path)
    files.write(path, current, restored, access=_access_of(step) if current is None else None)
    return restored != current


def _access_of(step: Step) -> Access:
    """A journal of version 1 does not say who could read the file."""
    return step.access or PRIVATE


def _merged(path: str, *versions: bytes) -> bytes:
    from vaultindex.formats.markdown.containment import with_rules_apart
    from vaultindex.text.merging import Ambiguous, Moved, Orphaned, Overlap, without_edit

    before, after, current = (version.decode(errors="surrogateescape") for version in versions)
    try:
        merged = without_edit(before, after, current)
    except Overlap as overlap:
        raise Conflict(
            f'Line {overlap.line} of "{path}" has changed since. The change left:\n'
            f"{_quoted(overlap.written)}\nNow there is:\n{_quoted(overlap.found)}"
        ) from None
    except Ambiguous as doubt:
        raise Conflict(
            f'"{path}" has been edited since, among lines that repeat from line {doubt.line} on, '
            "so it is not certain where the change was. See its diff, and take it back by hand."
        ) from None
    except Moved as moved:
        raise Conflict(
            f'In "{path}", what the change wrote has been moved since, to line {moved.line}. '
            "Move it back first, or take the change back by hand."
        ) from None
    except Orphaned as orphan:
        raise Conflict(
            f'In "{path}", a line that was nested since would lose its parent. Move or outdent it '
            f"first:\n{_quoted(orphan.lines)}"
        ) from None
    if repeated := _repeated_keys(merged) - _repeated_keys(current) - _repeated_keys(before):
        raise Conflict(f'"{path}" has got the property "{min(repeated)}" again since.')
    return with_rules_apart(merged, before, current).encode(errors="surrogateescape")


def _repeated_keys(text: str) -> set[str]:
    from vaultindex.formats.markdown.frontmatter import split_frontmatter

    frontmatter = split_frontmatter(text.removeprefix("\ufeff"))
    keys = Counter(_KEY.findall(frontmatter.source if frontmatter else ""))
    return {key for key, count in keys.items() if count > 1}


def _quoted(lines: list[str]) -> str:
    shown = [f"  {line[:300]}" for line in lines[:_SHOWN_LINES]]
    if len(lines) > _SHOWN_LINES:
        shown.append(f"  and {len(lines) - _SHOWN_LINES} more lines")
    return "\n".join(shown) or "  nothing"


def _is_respelling(move: Step) -> bool:
    return fold_case(move.path) == fold_case(move.to or "")


def _take_back_move(files: Staging, step: Step) -> None:
    assert step.to
    taken = Conflict(f'Another "{step.path}" has been made since.')
    if step.old is not None and writer.read(files, step.to) != step.old:
        # The trash has been emptied, and may hold another note of that name by now.
        if not files.exists(step.path):
            files.write(step.path, None, step.old, access=_access_of(step))
        elif writer.read(files, step.path) != step.old:
            raise taken
    elif files.is_folder(step.to) and files.is_folder(step.path) and not _is_respelling(step):
        for name in sorted(files.names_in(step.to)):
            inside = step._replace(path=f"{step.path}/{name}", to=f"{step.to}/{name}")
            _take_back_move(files, inside)
        files.remove_folder_if_empty(step.to)
    elif files.exists(step.to):
        try:
            writer.move(files, step.to, step.path)
        except NoteExists:
            raise taken from None
    elif not files.exists(step.path):
        raise Conflict(f'"{step.to}" has been moved or deleted since.')
