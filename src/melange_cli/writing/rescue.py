"""Keeps what someone typed when no plan could be made of it. A plan keeps its own text."""

from __future__ import annotations

import json
import shlex
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from melange import MelangeError, Unavailable
from melange.protocol import Draft, credential_in

from ..invocation import Invocation


def rescuing_draft(
    session: Invocation, draft: Draft, files: Sequence[str] = (), *, publish: bool = False
) -> AbstractContextManager[None]:
    words = ["send", draft.to, "--impact", draft.impact or "", "--intent", draft.intent]
    words += ["--block"] * draft.block + ["--publish"] * publish
    words += [f"--key={draft.key}"] if draft.key else []
    words += [f"--deadline={draft.deadline}"] if draft.deadline else []
    words += [f"--evidence-file={file}" for file in files]
    texts = {name.replace("experience", "message"): text for name, text in draft.texts.items()}
    return _rescuing(session, words, {"title": draft.title, **texts})


def rescuing_message(
    session: Invocation,
    action: str,
    handles: Sequence[object],
    text: str,
    options: Mapping[str, object],
) -> AbstractContextManager[None]:
    flags = []
    for name, value in options.items():
        if value:
            flags += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
    return _rescuing(session, [action, *map(str, handles), *flags], {"message": text})


@contextmanager
def _rescuing(
    session: Invocation, words: Sequence[str], texts: Mapping[str, str]
) -> Iterator[None]:
    try:
        yield
    except MelangeError as error:
        texts = {name: text for name, text in texts.items() if text.strip()}
        # A credential must reach neither the disk nor the hint.
        secret = any(map(credential_in, (*words, *texts.values())))
        if texts and not secret and not session.dry_run:
            # The first error matters more than a failure to save.
            with suppress(OSError, MelangeError):
                again = _saved(session, words, texts)
                first = "" if isinstance(error, Unavailable) else "Put that right, and then "
                saved = f"Your text is saved. {f'{first}send it with:'.capitalize()}"
                error.hint = f"{error.hint}\n{saved}\n  {again}".strip()
        raise


def _saved(session: Invocation, words: Sequence[str], texts: Mapping[str, str]) -> str:
    unsent = session.client.context("unsent").state_folder
    folder = Path(tempfile.mkdtemp(prefix="", dir=unsent))
    elsewhere = ["-C", str(session.folder)] if session.folder != Path() else []
    proposing = ["propose", "--by", session.proposer] if session.proposer else []
    exporting = ["--export", str(session.export_to)] if session.export_to else []
    line = ["melange", *elsewhere, *proposing, *exporting, *words]
    # No text goes on the line, since no way of quoting it is safe in every shell.
    fields = {name: text for name, text in texts.items() if name != "message"}
    for flag, name, content in (
        ("--message-file", "message.md", texts.get("message")),
        ("--fields-file", "fields.json", fields and json.dumps(fields, ensure_ascii=False)),
    ):
        if content:
            (folder / name).write_text(content, encoding="utf-8", errors="replace")
            line += [flag, str(folder / name)]
    return shlex.join(line)
