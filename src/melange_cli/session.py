"""Declaring a command, and the session that it is given."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from melange import InvalidInput, MelangeError, NotApproved

from .invocation import Exit, Invocation, exit_for

if TYPE_CHECKING:
    from melange import Plan, Receipt

_Function = TypeVar("_Function", bound=Callable[..., Any])
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_LONGEST_DURATION = timedelta(days=36_500)
_MOST_DIGITS = 18
# Click keeps an option's last value. For these, that would drop someone's words or a receiver.
_ONLY_ONCE = ("message", "message_file", "experience", "evidence", "request", "reasoning", "to")


class Session(Invocation):
    """`api.Session`, which says what each part does, and what only built-in commands need."""

    def run(self, plan: Plan) -> Receipt | None:
        from .approving import run

        self.writes = True
        return run(self, plan)

    def invoke(self, *arguments: str, ask: bool = True) -> int:
        """Run another command as this construct, as if it were typed, and give its exit code."""
        other = Session(self.folder, self.environ)
        other.json, other.yes, other.dry_run = self.json, self.yes, self.dry_run
        other.may_ask, other.out = self.may_ask and ask, self.out
        code = other.dispatch(click.get_current_context().find_root().command, arguments)
        self.writes |= other.writes
        self.emit(other.emitted)
        return code

    def dispatch(self, program: click.Command, arguments: Sequence[str]) -> int:
        """Run a command line, and turn its end into an exit code."""
        try:
            code = program.main(arguments, "melange", standalone_mode=False, obj=self)
        except MelangeError as error:
            self.complain(error)
            self.blame_any_sandbox()
            return exit_for(error)
        except click.Abort:
            self.complain(NotApproved("Cancelled."))
            return Exit.FAILED
        except click.ClickException as error:
            # Parsing may have failed before it reached `--json`.
            self.json = self.json or "--json" in arguments
            if self.json:
                self.complain(InvalidInput(error.format_message(), "See --help.", code="usage"))
            else:
                error.show()
            return error.exit_code
        finally:
            self.close()
        return code if isinstance(code, int) else self.exit_code


def session_option(*names: str, **attributes: Any) -> click.Option:
    """An option whose value goes to the session, wherever on the line it stands."""

    def keep(context: click.Context, option: click.Parameter, value: object) -> None:
        _check(value, option)
        if value:
            setattr(context.ensure_object(Session), str(option.name), value)

    return click.Option(names, callback=keep, expose_value=False, **attributes)


def common_options() -> list[click.Parameter]:
    folder = click.Path(exists=True, file_okay=False, path_type=Path)
    return [
        session_option(
            "--json", is_flag=True, is_eager=True, help="Print one JSON object, and never ask."
        ),
        session_option("-C", "folder", type=folder, metavar="DIR", help="Act as DIR's construct."),
        session_option("-v", "--verbose", is_flag=True, help="Log each request."),
    ]


def write_options(function: _Function) -> _Function:
    """`--yes` and `--dry-run`, which `Session.run` honours. Put it under `@command`."""
    function.__dict__.setdefault("__click_params__", []).extend(
        [
            session_option("--dry-run", is_flag=True, help="Only show the plan."),
            session_option("-y", "--yes", is_flag=True, help="Approve in the operator's name."),
        ]
    )
    return function


class _Command(click.Command):
    def __init__(self, *arguments: Any, writes: bool = False, **attributes: Any) -> None:
        super().__init__(*arguments, **attributes)
        self._writes = writes or any(each.name == "yes" for each in self.params)
        self.params += common_options()

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args([*args])
        for option in (each for each in self.params if each.name in _ONLY_ONCE):
            if given.count(option) > 1 and not (option.multiple or ctx.resilient_parsing):
                ctx.fail(f"Give {option.opts[-1]} only once.")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        session = ctx.ensure_object(Session)
        session.writes |= self._writes
        for parameter in self.params:
            _check(ctx.params.get(str(parameter.name)), parameter)
        if session.unasked and not session.dry_run:
            from .gate import withhold_approval

            withhold_approval(session, ctx.command_path.removeprefix("melange "))
        if session.verbose:
            ctx.with_resource(_logging())
        return super().invoke(ctx)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Example"):
            for line in (self.epilog or "").split("\n"):
                formatter.write(f"  {line}\n")


@contextmanager
def _logging() -> Iterator[None]:
    import logging

    # Only Melange's own logger: those of gql and aiohttp show headers and bodies.
    logger, handler = logging.getLogger("melange"), logging.StreamHandler()
    handler.setFormatter(logging.Formatter("· %(message)s"))
    level, handlers = logger.level, logger.handlers
    logger.handlers = [handler]
    logger.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        logger.handlers = handlers
        logger.setLevel(level)


def _check(given: object, parameter: click.Parameter) -> None:
    """Refuse what no database or forge could take. A file's name may be any bytes."""
    if isinstance(given, list | tuple):
        for each in given:
            _check(each, parameter)
    elif isinstance(given, int) and abs(given) >= 10**_MOST_DIGITS:
        raise click.BadParameter(f"It is past the limit of {_MOST_DIGITS} digits.", param=parameter)
    elif isinstance(given, str) and re.search("[\ud800-\udfff]", given):
        raise InvalidInput(f"The value of {parameter.opts[-1]} is not UTF-8 text.")


class _Group(_Command, click.Group):
    pass


def command(
    name: str | None = None, *, example: str, **attributes: Any
) -> Callable[[Callable[..., Any]], click.Command]:
    """As `click.command`. The function gets the `Session` first, and may raise a `MelangeError`.

    Pass `writes=True` if it changes something and has no `write_options`. It then runs to its
    end, and keeps its exit code, even if its output cannot be written.
    """
    declare = click.command(name, _Command, epilog=example, **attributes)
    return lambda function: declare(click.pass_obj(function))


def group(
    name: str | None = None, *, example: str, **attributes: Any
) -> Callable[[Callable[..., Any]], click.Group]:
    """As `command`, for a family. Give it its members with `add_command`."""
    declare = click.command(name, _Group, epilog=example, **attributes)
    return lambda function: declare(click.pass_obj(function))


def _duration(text: str) -> timedelta:
    if not (match := re.fullmatch(r"([0-9]{1,18}) ?([smhdw])", text.strip().lower())):
        advice = "Use a number and s, m, h, d or w, as in 90d."
        raise click.BadParameter(f"{text!r} is no duration. {advice}")
    if "M" in text:
        advice = "Write m for minutes, or months in days, as in 180d."
        raise click.BadParameter(f"{text!r} could be minutes or months. {advice}")
    if (seconds := int(match[1]) * _SECONDS[match[2]]) > _LONGEST_DURATION.total_seconds():
        raise click.BadParameter(f"It is past the limit of {_LONGEST_DURATION.days:,} days.")
    return timedelta(seconds=seconds)


def _seconds(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return _duration(text).total_seconds()


#: A parameter type: a number of seconds, or a duration.
SECONDS = click.types.FuncParamType(_seconds)
SECONDS.name = "seconds"
#: A parameter type: `90d`, `10m` and the like, as a `timedelta`.
DURATION = click.types.FuncParamType(_duration)
DURATION.name = "duration"
