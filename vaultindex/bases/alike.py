"""Evaluate an expression once for all the files that are alike in what it reads."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple, TypeVar

from vaultindex.bases.evaluator import FUNCTIONS_OF_THE_ROW, Compiler
from vaultindex.bases.files import File, lookup, read_json
from vaultindex.formats.bases.syntax import Call, Literal, Member, Name, Node, parts_of
from vaultindex.query.clauses import Clause
from vaultindex.text.folding import fold_case

Result = TypeVar("Result")

_MOST_PROPERTIES = 8
_MOST_REMEMBERED = 3000
_LONGEST_REMEMBERED = 300
_IS_SPELT_OTHERWISE = """json_type(json, ?) IS NULL
    AND EXISTS (SELECT 1 FROM note_properties WHERE file_id = files.id AND +key_folded = ?)"""


class _Inputs(NamedTuple):
    properties: list[str]
    has_folder: bool


def results(
    compiler: Compiler, where: Clause, nodes: Sequence[Node], evaluate: Callable[[File], Result]
) -> Iterator[tuple[int, Result]]:
    """Each file's id and result. `evaluate` asks a file for nothing but what `nodes` do."""
    files, inputs = compiler.files, _inputs(nodes, compiler.formulas)
    if inputs is None:
        for file in files.scan(where, compiler.preload(*nodes)):
            yield file.id, evaluate(file)
        return
    names, known = inputs.properties, dict[object, Result]()
    for row in chain.from_iterable(files.rows(where, _values_of(names))):
        file_id, folder, text = row[0], row[1], row[-1]
        likeness = (folder, text) if inputs.has_folder else text
        if likeness in known:
            yield file_id, known[likeness]
            continue
        stored = read_json(text)[0]
        if isinstance(stored, list):
            stored = dict(zip(names, stored, strict=False))
        result = evaluate(File(files, row, stored))
        if len(known) == _MOST_REMEMBERED:
            known.clear()
        # A link may lead elsewhere from another file.
        if len(text) < _LONGEST_REMEMBERED and '"[[' not in text:
            known[likeness] = result
        yield file_id, result


def _values_of(names: list[str]) -> Clause:
    """A JSON list of the properties' values, or all the frontmatter if a key is spelt otherwise."""
    if not names:
        return Clause("'{}'")
    paths = [f'$."{name}"' for name in names]
    # With a single path, json_extract gives no JSON.
    extracted = paths if paths[1:] else paths * 2
    is_odd = " OR ".join([_IS_SPELT_OTHERWISE] * len(names))
    keys = [each for pair in zip(paths, map(fold_case, names), strict=True) for each in pair]
    marks = ", ".join("?" * len(extracted))
    select = f"""SELECT iif({is_odd}, json, json_extract(json, {marks}))
                 FROM note_frontmatter WHERE file_id = files.id"""
    return Clause(f"coalesce(({select}), '{{}}')", [*keys, *extracted])


def _inputs(nodes: Sequence[Node], formulas: Mapping[str, Node]) -> _Inputs | None:
    """None if they read anything of a file but a few of its properties and its folder."""
    names: set[str] = set()
    waiting, seen, has_folder = list(nodes), set(), False
    while waiting:
        match node := waiting.pop():
            case Member(Name("file"), Literal("folder")):
                has_folder = True
            case Member(Name("formula"), Literal(str(name))):
                if name not in seen:
                    seen.add(name)
                    waiting.append(lookup(formulas, name) or Literal(None))
            case Name("file" | "note" | "formula"):
                return None
            case Name("this"):
                pass
            case Name(name) | Member(Name("note"), Literal(str(name))):
                names.add(name)
            case Call(_, name) if name.lower() in (*FUNCTIONS_OF_THE_ROW, "linksto"):
                return None
            case _:
                waiting += parts_of(node)
    if len(names) > _MOST_PROPERTIES or not all(map(_fits_in_path, names)):
        return None
    return _Inputs(sorted(names), has_folder)


def _fits_in_path(name: str) -> bool:
    return bool(name) and name.isprintable() and '"' not in name and "\\" not in name
