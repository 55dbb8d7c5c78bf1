"""archive_create and archive_extract: which files go where."""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryFile

from sayso import Denied, Effects, Files, Scope, Selection, Tool, ToolContext, ToolError, file_size, tool
from sayso_localops.common import counted, listed
from sayso_localops.packing import format_of, pack, suffix_of
from sayso_localops.unpacking import MOST_ENTRIES, Member, members, too_large

TIMEOUT = 600
MOST_NAMED = 200
BLOCK = 64 * 1024


def archive_tools(limit: int) -> list[Tool]:
    def creating(scope: Scope, source: str | list[str], target: str) -> Effects:
        format_of(target)
        sources = tuple(it.top for it in _selections(scope, source))
        return Effects(reads=sources, writes=(scope.resolve(target),))

    def extracting(scope: Scope, source: str, target: str) -> Effects:
        archive, folder = scope.resolve(source), _destination(scope, source, target)
        try:
            with scope.files.open(archive) as file, members(file, limit) as found:
                return Effects(reads=(archive,), writes=tuple(_places(found, folder)))
        except Denied:
            return Effects(reads=(archive,), writes=(folder,))

    @tool(creating, timeout=TIMEOUT)
    async def archive_create(context: ToolContext, source: str | list[str], target: str) -> str:
        """Pack a file, a folder or a glob into target, a .zip or .tar.gz."""
        return await asyncio.to_thread(_create, context, source, target, limit)

    @tool(extracting, timeout=TIMEOUT)
    async def archive_extract(context: ToolContext, source: str, target: str = "") -> str:
        """Unpack a zip or tar file into the folder target, by default one named after it."""
        return await asyncio.to_thread(_extract, context, source, target, limit)

    return [archive_create, archive_extract]


def _selections(scope: Scope, source: str | list[str]) -> list[Selection]:
    return [Selection.of(scope, it) for it in ([source] if isinstance(source, str) else source)]


def _create(context: ToolContext, source: str | list[str], target: str, limit: int) -> str:
    archive, selections = context.scope.resolve(target), _selections(context.scope, source)
    entries = _contents(context, selections, archive, limit)
    if not (count := sum(not path.is_dir() for path in entries.values())):
        raise ToolError("There is no file to pack. Sensitive files and links are left out.")
    with TemporaryFile() as draft:
        pack(context.files, entries, draft, format_of(target))
        size = draft.tell()
        draft.seek(0)
        context.files.write(archive, draft)
    packed = f"Packed {counted(count, 'file')} into {target} ({file_size(size)})."
    if all(it.is_single for it in selections):
        return packed
    return f"{packed} Sensitive files and links are never packed along."


def _contents(
    context: ToolContext, selections: Sequence[Selection], archive: Path, limit: int
) -> dict[str, Path]:
    """By their names in the archive. A folder keeps its own name, unless it is the working folder."""
    entries: dict[str, Path] = {}
    size, itself = 0, archive.resolve()
    for selection in selections:
        top = Path(os.path.normpath(selection.top))
        prefix = Path() if selection.glob or top == context.scope.folder else Path(top.name)
        for path in selection.entries(context.files, ignored=True):
            if path.resolve() == itself or not (selection.is_single or path.is_file() or path.is_dir()):
                continue
            name = str(prefix / path.relative_to(selection.top))
            if entries.setdefault(name, path) != path:
                raise ToolError(f"Two files would be called {name}. Pack a folder that holds both.")
            size += 0 if path.is_dir() else path.stat().st_size
            if size > limit or len(entries) > MOST_ENTRIES:
                raise too_large(limit)
    return entries


def _destination(scope: Scope, source: str, target: str) -> Path:
    if target:
        return scope.resolve(target)
    archive = scope.resolve(source)
    suffix = suffix_of(archive.name)
    if suffix and (stem := archive.name[: -len(suffix)]).strip("."):
        return archive.parent / stem
    return archive.parent / f"{archive.name}-unpacked"


def _places(found: Sequence[Member], folder: Path) -> dict[Path, Member]:
    """Where the files and the empty folders go. Other folders come about with their files."""
    parents = {parent for member in found for parent in member.name.parents}
    places = {
        folder / it.name: it
        for it in found
        if it.kind == "file" or (it.kind == "folder" and it.name not in parents)
    }
    inside = folder.resolve()
    for place, member in places.items():
        if not Path(os.path.realpath(place)).is_relative_to(inside):
            raise ToolError(f"A link would take {member.name} outside the target. Nothing was unpacked.")
        if member.kind == "file" and member.name in parents:
            raise ToolError(
                f"{member.name} is both a file and a folder in the archive. Nothing was unpacked."
            )
    return places


def _extract(context: ToolContext, source: str, target: str, limit: int) -> str:
    folder = _destination(context.scope, source, target)
    with context.files.open(context.scope.resolve(source)) as file, members(file, limit) as found:
        places = _places(found, folder)
        for place, member in places.items():
            _rehearse(member, place)
        left_out = [str(it.name) for it in found if it.kind == "other"]
        done = []
        for place, member in places.items():
            try:
                _put(context.files, member, place)
                if member.kind == "file":
                    done.append(context.scope.show(place))
            except Denied:
                left_out.append(str(member.name))
    lines = [f"Unpacked {counted(len(done), 'file')} into {context.scope.show(folder)}."]
    if left_out:
        lines.append(f"Left out, as links, devices or protected files: {', '.join(left_out[:MOST_NAMED])}")
    return "\n".join([*lines, listed(done, MOST_NAMED, "tree shows the rest.")]).strip()


def _rehearse(member: Member, place: Path) -> None:
    """Whatever would stop it half way shows before the first file is written."""
    blocking = [it for it in place.parents if it.is_file()]
    is_other_kind = place.is_dir() if member.kind == "file" else place.is_file()
    if is_other_kind:
        blocking.append(place)
    if blocking:
        raise ToolError(f"{blocking[0]} is in the way. Choose another target. Nothing was unpacked.")
    if member.kind == "file":
        with member.open() as content:
            while content.read(BLOCK):
                pass


def _put(files: Files, member: Member, place: Path) -> None:
    if member.kind == "folder":
        files.mkdir(place)
        return
    with member.open() as content:
        files.write(place, content, mode=0o755 if member.executable and not place.exists() else None)
