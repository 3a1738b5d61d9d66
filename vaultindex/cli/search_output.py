"""Search hits as a person wants to read them."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from vaultindex.cli.terminal import location, plain, wrapped
from vaultindex.search.highlights import highlights


def print_hits(hits: Sequence[Mapping[str, Any]], query: str, root: Path) -> None:
    if not hits:
        click.echo("No notes found.", err=True)
    excerpts = [plain(hit["matching_excerpt"]) for hit in hits]
    for hit, excerpt, spans in zip(hits, excerpts, highlights(excerpts, query), strict=True):
        place = click.style(location(root, hit["path"], hit["line"]), fg="cyan")
        names = dict.fromkeys([Path(hit["path"]).stem, hit["title"], hit.get("heading")])
        context = " › ".join(plain(name) for name in list(names)[1:] if name)
        click.echo(f"{place}  {click.style(context, dim=True)}" if context else place)
        if excerpt:
            click.echo(wrapped("  " + "".join(_marked(excerpt, spans)), 2))


def _marked(text: str, spans: Sequence[tuple[int, int]]) -> Iterator[str]:
    done = 0
    for start, stop in spans:
        yield text[done:start] + click.style(text[start:stop], fg="yellow", bold=True)
        done = stop
    yield text[done:]
