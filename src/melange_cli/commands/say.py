"""`melange say`: plain words, turned into the command that they mean."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import click
from attrs import evolve

from melange import Ambiguous, ConfigError, MelangeError, NotApproved, NotFound, Ref
from melange.files import read_file, write_file
from melange.protocol import Identity, credential_in, harmless_line
from melange.words import EXAMPLES, Wish, understand

from ..session import Session, command, write_options

# Search finds parts of words, so "exports" less its ending finds both forms. Quotes keep it whole.
_PLURAL_ENDING = re.compile(r'("[^"]*")|(?<=[a-z]{3})(?:ies|(?<=[xhs])es|(?<![siu])s)\b', re.I)
_HISTORY_LENGTH = 1000
#: In bytes: far more than a full history of the longest lines.
_LARGEST_HISTORY = 50_000_000


@command(example='melange say "decline 7, out of scope"\nmelange say')
@click.argument("words", nargs=-1)
@write_options
def say(session: Session, words: tuple[str, ...]) -> None:
    """Do what plain words ask. With none, start a prompt; "help" lists what it understands."""
    us = session.client.identity
    if words:
        session.exit_code = _fulfil(session, wish_of(" ".join(words), us))
        return
    if session.yes or not session.interactive:
        raise click.UsageError("Give the words. The prompt needs a terminal, and takes no --yes.")
    for line in _prompt(session):
        if (wish := wish_of(line, us)).kind == "quit":
            break
        try:
            _fulfil(session, wish)
        except MelangeError as error:
            session.note(error.message, fg="yellow")


def wish_of(words: str, us: Identity) -> Wish:
    """What they mean at this construct. For an `assign`, `to` is the new owner."""
    wish = understand(words, (us.name, *us.targets))
    if wish.kind == "search":
        return evolve(wish, text=_PLURAL_ENDING.sub(r"\1", wish.text))
    is_login = wish.to and not us.knows(wish.to) and us.construct(us.name).has_operator(wish.to)
    return evolve(wish, action="assign") if wish.action and is_login else wish


def _fulfil(session: Session, wish: Wish) -> int:
    if session.interactive and wish.handles:
        wish = evolve(wish, handles=tuple(_settled(session, each) for each in wish.handles))
    match wish.kind:
        case "unsure":
            raise MelangeError(wish.text, code="unsure")
        case "confirm":
            # A plan that was shown is answered at its own question, which never gets here.
            hint = "`melange pending` lists the plans that wait."
            raise MelangeError("No plan was just shown. Nothing was written.", hint, code="no_plan")
        case "cancel" | "quit":
            session.say("Nothing was done.")
            return 0
        case "help":
            session.emit({"examples": EXAMPLES})
            for purpose, phrases in EXAMPLES.items():
                session.say(purpose, bold=True)
                session.say("\n".join(f"  {phrase}" for phrase in phrases))
            return 0
        case "send" | "move":
            return session.invoke(*_write(session, wish))
        case "blockers":
            question = ["blockers", "--sync"]
        case "search":
            question = ["search", "--", wish.text]
        case _:
            question = [wish.kind, "--", *wish.handles]
    # It gets its answer, and not triage or the dashboard's keys.
    return session.invoke(*question, ask=False)


def _settled(session: Session, handle: str) -> str:
    """The handle, or the thread that the user picks if it fits several."""
    try:
        # Whatever else is wrong with it is for the command to say.
        with suppress(NotFound):
            session.client.find([handle])
    except Ambiguous as error:
        candidates = sorted(error.candidates, key=lambda each: (len(each[0]), each[0]))
        for place, (thread, title) in enumerate(candidates, start=1):
            session.note(f"{place:>3}. {thread}  {harmless_line(title)}")
        refs = list(filter(None, (Ref.parse(thread) for thread, _ in candidates)))
        question = error.message
        while len(fitting := _picked(session.ask(question, ""), refs)) > 1:
            question = f"Do you mean {' or '.join(sorted(ref.short for ref in fitting))}?"
        if not fitting:
            raise NotApproved("None was chosen. Nothing was done.") from None
        return str(fitting.pop())
    return handle


def _picked(answer: str, listed: Sequence[Ref]) -> set[Ref]:
    """A number may be a place in the list or a thread's own, and those can differ."""
    number = answer.lower().removeprefix("number ").rstrip(".")
    by_place = {ref for place, ref in enumerate(listed, start=1) if number == str(place)}
    by_number = {ref for ref in listed if number.lstrip("#") == str(ref.number)}
    named = {ref for ref in listed if number in (str(ref).lower(), ref.short.lower())}
    # Where several have that number, it is the place that tells them apart.
    return named or (by_place if by_place and len(by_number) > 1 else by_place | by_number)


def _write(session: Session, wish: Wish) -> list[str]:
    """The command line that the wish stands for."""
    impact = wish.impact
    if wish.kind == "send" and not impact and (session.yes or not session.interactive):
        impact = "important"
        session.note(f'Taken as important. For another impact: "tell {wish.to}, nice to have: …"')
    options = [f"--impact={impact}"] if impact else []
    if wish.kind == "send":
        return ["send", *options, f"--intent={wish.intent}", "--", str(wish.to), wish.text]
    if wish.action == "assign":
        return ["assign", *options, "--message", wish.text, "--", *wish.handles, str(wish.to)]
    options += [f"--to={wish.to}"] if wish.to else []
    return [str(wish.action), *options, "--message", wish.text, "--", *wish.handles]


def _prompt(session: Session) -> Iterator[str]:
    """Each line that is typed, until Ctrl-D. Ctrl-C drops the line."""
    client = session.client
    history = _History(client.context("say").state_folder / f"{client.identity.name}.v1.history")
    session.note('Say what you want; "help" has examples. Ctrl-D or "quit" ends.', dim=True)
    while True:
        try:
            line = input(f"{_place(session)}> ").strip()
        except KeyboardInterrupt:
            session.note()
            continue
        except EOFError:
            session.note()
            return
        if line:
            history.add(line)
            yield line


class _History:
    """Earlier lines, for the arrow keys. Without `readline`, as on Windows, they are only kept."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._offer: Callable[[str], object] = str
        with suppress(ImportError):
            import readline

            # Answers to a preview stay out of the history, where a slip could repeat one.
            readline.set_auto_history(False)
            self._offer = readline.add_history
        file.touch(mode=0o600)
        try:
            kept = read_file(file, _LARGEST_HISTORY).decode("utf-8-sig", "replace")
        except OSError as error:
            raise ConfigError(f"{file} cannot be read: {error.strerror}.", "Remove it.") from None
        earlier = kept.splitlines()[-_HISTORY_LENGTH:]
        write_file(file, "".join(f"{line}\n" for line in earlier).encode())
        for line in earlier:
            self._offer(harmless_line(line))

    def add(self, line: str) -> None:
        if not credential_in(line):
            self._offer(harmless_line(line))
            with self._file.open("a", encoding="utf-8") as history:
                history.write(f"{harmless_line(line)}\n")


def _place(session: Session) -> str:
    name = session.client.identity.name
    try:
        return f"{name} in {session.client.focused().short}"
    except NotFound:
        return name
