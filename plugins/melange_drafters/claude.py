"""The `claude` drafter: the user's own Claude Code, run once with no tools and no terminal."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Mapping
from tempfile import TemporaryDirectory

from attrs import frozen

import melange
from melange import ConfigError, PluginContext, Unavailable, hookimpl
from melange.files import find_program, parse_json

# Safe mode turns off the user's hooks, instructions and MCP servers, and keeps their login, which
# `--bare` would not. `--strict-mcp-config` is refused wherever an administrator manages MCP, and
# the servers that an administrator sets may outlast safe mode, so their tools are denied.
_ISOLATED = (
    *("--safe-mode", "--no-session-persistence"),
    *("--tools", "", "--disallowedTools", "mcp__*"),
)
_NOT_ITS_BUSINESS = ("GH_", "GITHUB_", "GITEA_", "MELANGE_")


@frozen
class Settings:
    program: str = "claude"
    #: Empty leaves the choice to the program.
    model: str = ""
    timeout: float = 120
    consent: str = ""


@hookimpl
def melange_drafter(context: PluginContext) -> melange.drafting.Drafter:
    return ClaudeCode(context.settings(Settings), context.environ)


@hookimpl
def melange_settings() -> type:
    return Settings


class ClaudeCode:
    def __init__(self, settings: Settings, environ: Mapping[str, str]) -> None:
        found = find_program(os.path.expanduser(settings.program), environ)  # noqa: PTH111
        if not found:
            raise ConfigError(f"the program `{settings.program}` was not found")
        self._program = found
        self._settings = settings
        self._environ = {
            name: value for name, value in environ.items() if not name.startswith(_NOT_ITS_BUSINESS)
        }
        self.traits = melange.drafting.Traits(
            destination="Claude", cost=10, ability=100, budget=40_000
        )

    def write(self, job: melange.drafting.Job) -> Mapping[str, object]:
        ran = self._run(job)
        try:
            answer = {**parse_json(ran.stdout)}
        except (ValueError, TypeError):
            answer = {}
        if ran.returncode or answer.get("is_error") or answer.get("errors"):
            raise Unavailable(_complaint(answer, ran))
        if not isinstance(texts := answer.get("structured_output"), dict):
            raise Unavailable("its answer is not the JSON that was asked for")
        return texts

    def _run(self, job: melange.drafting.Job) -> subprocess.CompletedProcess[bytes]:
        arguments = ["-p", "--output-format", "json", "--json-schema", json.dumps(job.schema)]
        model = [f"--model={self._settings.model}"] if self._settings.model else []
        # In a prompt, `@path` attaches that file. Spelt so, it is the same JSON and attaches none.
        data = job.data.replace("@", r"\u0040")
        try:
            # In the project, it would load the hooks and instructions that came with the clone.
            with TemporaryDirectory() as empty:
                return subprocess.run(
                    [self._program, *arguments, *model, *_ISOLATED],
                    input=f"{job.instructions}\n\n{data}".encode(errors="replace"),
                    capture_output=True,
                    cwd=empty,
                    env=self._environ,
                    timeout=self._settings.timeout,
                    check=False,
                )
        except subprocess.TimeoutExpired:
            raise Unavailable(f"no answer in {self._settings.timeout:g} s") from None
        except OSError as error:
            raise Unavailable(f"could not run {self._program}: {error.strerror}") from error


def _complaint(answer: Mapping[str, object], ran: subprocess.CompletedProcess[bytes]) -> str:
    """A run that failed has `errors`, a refusal by the service `result`, and a bad flag neither."""
    errors = answer.get("errors")
    listed = "; ".join(map(str, errors)) if isinstance(errors, list) else ""
    said = listed or answer.get("result") or ran.stderr.decode(errors="replace")
    line = str(said or answer.get("subtype") or "").strip().partition("\n")[0][:200]
    if "unknown option" in line:
        return f"{line}. `claude update` gets a version that has it"
    return line or f"exit status {ran.returncode}"
