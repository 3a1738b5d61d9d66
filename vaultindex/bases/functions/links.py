"""Functions of links and files."""

from vaultindex.bases.calling import declare
from vaultindex.bases.conversions import to_text
from vaultindex.bases.files import File
from vaultindex.bases.operators import as_list, equals, folded_tag
from vaultindex.bases.values import URL, Link, Url, as_link


@declare("link")
def _link(path: str | File, display: object = None, *, row: File) -> Link | Url:
    shown = None if display is None else to_text(display)
    row.files.limits.check_text(len(shown or ""))
    if isinstance(path, File):
        return Link.to(path.path, path.path, row.origin, shown)
    if URL.fullmatch(path):
        url = Url(path)
        url.display = shown
        return url
    link = as_link(path, row.origin)
    return Link(link, link.source, link.display if shown is None else shown)


@declare("file")
@declare("asFile", Link)
def _file(input: str | File, *, row: File) -> File | None:
    if isinstance(input, File):
        return input
    return row.files.at(as_link(input, row.origin).path) if input else None


@declare("asLink", File)
def _as_link(file: File, display: object = None) -> Link | Url:
    return _link(file, display, row=file)


@declare("hasLink", File)
def _has_link(file: File, otherFile: str | File) -> bool:
    target = as_link(otherFile, file.origin) if isinstance(otherFile, str) else otherFile
    links = file.links()
    file.files.limits.spend(len(links))
    if target.path is not None:
        return any(link.path == target.path for link in links)
    return any(equals(link, target) for link in links)


@declare("linksTo", Link)
def _links_to(link: Link, file: str | File, *, row: File) -> bool:
    source = _file(link, row=row)
    return source is not None and _has_link(source, file)


@declare("hasProperty", File)
def _has_property(file: File, name: str) -> bool:
    return name in file.stored_properties()


@declare("hasTag", File)
def _has_tag(file: File, *values: str | list) -> bool:  # type: ignore[type-arg]
    for value in values:
        for name in as_list(value):
            if (tag := folded_tag(to_text(name))) and file.id in file.files.tagged(tag):
                return True
    return False


@declare("inFolder", File)
def _in_folder(file: File, folder: str) -> bool:
    folder = folder.strip("/")
    return not folder or f"{file.folder}/".startswith(f"{folder}/")
