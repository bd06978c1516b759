"""Puts files into a draft's evidence: fenced, and cut to what the forge takes."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from attrs import evolve

from ..config.folders import checkout_root
from ..config.settings import Config
from ..errors import InvalidInput, Refused
from ..protocol import Draft, harmless_line
from ..protocol.markdown import Fences, fenced
from ..transport import Limits, Transport
from .excerpts import Excerpt, read_excerpt
from .permalinks import Permalinks

_MOST_FILES = 20
# In characters. The first is for the marker, and for a few more words at the preview.
_KEPT_FREE = 3000
_FOR_FENCES_AND_CUT = 200
_LEAST_WORTH_SHOWING = 200


def with_files(
    draft: Draft, files: Sequence[str | os.PathLike[str]], config: Config, transport: Transport
) -> tuple[Draft, tuple[str, ...]]:
    """The draft, and the repositories that the files come from."""
    if len(files) > _MOST_FILES:
        raise InvalidInput(f"The files of evidence are past the limit of {_MOST_FILES}.")
    excerpts = [read_excerpt(file) for file in files]
    own = [file for file in (config.user_file, config.saved_file) if file.exists()]
    for path in (each.path for each in excerpts):
        if any(map(path.samefile, own)):
            hint = "`melange config` lists them without the secrets."
            raise Refused(f"{path} holds Melange's own settings.", hint, code="credential")
    links = Permalinks(config.identity, transport.forge, config.environ)
    captions = [_caption(each, config.project, links.to(each)) for each in excerpts]

    room = min(transport.limits.body, Limits().body) - _KEPT_FREE - len(draft.issue_body("", ""))
    room -= sum(len(caption) + _FOR_FENCES_AND_CUT for caption in captions)
    share = _share([len(each.text) for each in excerpts], room)
    if share < min(_LEAST_WORTH_SHOWING, max(len(each.text) for each in excerpts)):
        raise Refused("The text leaves no room for the files.", "Shorten it.", code="too_long")
    quoted = [f"{c}\n\n{fenced(_cut(e, share))}" for c, e in zip(captions, excerpts, strict=True)]
    each_source = (name for e in excerpts for name in links.sources_of(e.path, config.project))
    sources = tuple(dict.fromkeys(each_source))
    return evolve(draft, evidence="\n\n".join([_closed(draft.evidence), *quoted])), sources


def _share(lengths: Sequence[int], room: int) -> int:
    """The most that one file may keep. What short files do not need goes to the long ones."""
    for place, length in enumerate(sorted(lengths)):
        if length > (share := room // (len(lengths) - place)):
            return share
        room -= length
    return max(lengths)


def _caption(excerpt: Excerpt, project: Path, link: str | None) -> str:
    path, top = excerpt.path.resolve(), checkout_root(project.resolve())
    # Any other folder's name may be private, and means nothing to the receiver.
    name = path.relative_to(top).as_posix() if top in path.parents else excerpt.path.name
    caption = "`" + harmless_line(name).replace("`", "'") + "`"
    if excerpt.lines:
        first, last = excerpt.lines
        caption += f", lines {first}-{last}" if last > first else f", line {first}"
    return f"{caption} ([permalink]({link})):" if link else f"{caption}:"


def _cut(excerpt: Excerpt, room: int) -> str:
    """The start and the end, in whole lines unless one is longer than half the room."""
    text = excerpt.text
    if len(text) <= room:
        return text
    head, tail = text[: room // 2], text[-(room // 2) :]
    head, tail = head[: head.rfind("\n") + 1] or head, tail.partition("\n")[2] or tail
    gone = text[len(head) : -len(tail)]
    first = head.count("\n") + (excerpt.lines[0] if excerpt.lines else 1)
    last = first + gone.removesuffix("\n").count("\n") + excerpt.skipped_lines
    size = len(gone) + excerpt.skipped_characters
    note = f"[… cut: {size:,} characters, in lines {first}-{last} …]"
    return "\n".join((head.removesuffix("\n"), note, tail))


def _closed(text: str) -> str:
    """A fence that was left open would end at a file's own, and leave the file outside."""
    fences = Fences()
    for line in text.split("\n"):
        fences.is_code(line)
    return f"{text}\n{fences.closer}".rstrip()
