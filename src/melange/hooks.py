"""The hooks that a plugin may implement. An implementation may leave out any argument."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

import pluggy
from attrs import field, frozen

import melange

from .config.folders import private
from .config.settings import Config
from .protocol import Construct, Identity

hookspec = pluggy.HookspecMarker("melange")
#: The decorator that marks a function as a plugin's hook.
hookimpl = pluggy.HookimplMarker("melange")

_Settings = TypeVar("_Settings")


class Delivery(NamedTuple):
    """What became of a notification. Its event is not offered again."""

    #: `failed` is certainly not delivered, and `unknown` may have been.
    state: Literal["sent", "skipped", "failed", "unknown"]
    #: It is shown to the user, so it holds no secret.
    message: str


class Retry(NamedTuple):
    """A notifier's answer where it certainly delivered nothing, and wants to be asked again."""

    #: What went wrong. It is shown to the user, so it holds no secret.
    message: str
    #: Seconds for which the service asked to be left alone.
    after: float = 0


def worded(answer: Delivery | Retry, channel: str, about: str) -> Delivery | Retry:
    """A bundled notifier's answer, with its bare reason made into what the user is told."""
    if isinstance(answer, Retry) or answer.state == "failed":
        said = f"failed: {answer.message}"
    elif answer.state == "unknown":
        said = f"may have failed, and is not repeated: {answer.message}"
    else:
        said = f"sent ({about})"
    return answer._replace(message=f"{channel} notification {said}")


@frozen(kw_only=True)
class Channel:
    """A place that a whole team's clients and workflows post to, and that hears each event once."""

    #: Names it to the user, so it is no secret.
    name: str
    #: The variable that holds its address.
    variable: str = ""
    #: Where it posts, spelt alike for all who reach it. The default is `variable`'s value.
    address: str = field(default="", repr=False)
    #: With `workflow`, this client leaves what it does to a workflow or the poller.
    sender: Literal["auto", "client", "workflow"] = "auto"
    #: Tell it only what is meant for this construct.
    construct: str | None = None
    #: The most events for one call of `melange_notify_many`: as many as fit one message.
    digest: int | None = None


@frozen
class Objection:
    """What a policy has against a plan."""

    #: For the approver: what is wrong, and what to do instead.
    text: str
    #: False only warns.
    blocks: bool = True
    #: The plugin that objects. Melange fills it in.
    plugin: str = ""

    def __str__(self) -> str:
        return f"{self.plugin}: {self.text}" if self.plugin else str(self.text)


class SetupFile(NamedTuple):
    """A file that `init` should leave in the project."""

    #: Relative to the project, with `/`.
    path: str
    #: Its whole text.
    content: str


class Finding(NamedTuple):
    """One check of `doctor`."""

    #: Only what stops sending or reading is an `error`.
    level: Literal["ok", "warning", "error"]
    #: What was found.
    message: str
    #: What to do about it.
    fix: str = ""


class PluginContext:
    """What one plugin knows of the client that calls it."""

    def __init__(self, name: str, config: Config, client: melange.Melange) -> None:
        self._name = name
        self._config = config
        self._client = client

    @property
    def client(self) -> melange.Melange:
        """The client itself. Not for `melange_transport`, which is part of making it."""
        return self._client

    @property
    def identity(self) -> Identity:
        """Who this construct is, and whom it knows."""
        return self._config.identity

    @property
    def project(self) -> Path:
        """The folder that holds the construct's configuration."""
        return self._config.project

    @property
    def environ(self) -> Mapping[str, str]:
        """Read this, not `os.environ`: a client may be opened with its own."""
        return self._config.environ

    @property
    def state_folder(self) -> Path:
        """A private folder that is this plugin's alone, and lasts."""
        return private(private(self._config.folders.state) / "plugins" / self._name)

    @property
    def construct_id(self) -> str:
        """This construct's name for its files here, which outlasts a rename of its organisation."""
        return self._client._state.id

    def settings(self, cls: type[_Settings]) -> _Settings:
        """`melange.plugins.NAME` as an attrs class. `MELANGE_NAME_FIELD` sets a field too."""
        return self._config.section(cls, self._name)

    def measure(self, kind: str) -> AbstractContextManager[dict[str, int | str]]:
        """Time a `request` or the like, for `-v` and telemetry. Put only counts and codes in it."""
        return self._config.meter.measure(kind)

    def warn(self, text: str) -> None:
        """Add to the client's `warnings`, which each command shows once."""
        self._config.warn(text)

    def save_setting(self, field: str, value: object) -> None:
        """Keep a choice that the user made, such as a consent, in their own settings.

        `value` is plain data; None forgets it.
        """
        self._config.save(("plugins", self._name, field), value)


class Hooks:
    """Write each as a function of the same name, under `@melange.hookimpl`. It may be `async`."""

    @hookspec
    def melange_transport(self, context: PluginContext) -> melange.transport.Transport:  # type: ignore[empty-body]
        """Make the transport. It is chosen by its plugin's name."""

    @hookspec
    def melange_review(
        self, plan: melange.Plan, context: PluginContext
    ) -> Iterable[Objection] | Objection | None:
        """Object to a plan, from wherever it comes. If this raises or hangs, the plan is refused.

        It is called for the preview, and again before anything is written, so keep no count.
        """

    @hookspec
    def melange_notify(
        self, event: melange.Event, context: PluginContext, channel: Channel | None
    ) -> Delivery | Retry | None:
        """Hear of something that happened to a thread: once, unless the answer is `Retry`.

        It is called after a write is confirmed, by `melange event`, and by `watch --notify`.
        """

    @hookspec
    def melange_notify_many(
        self, events: Sequence[melange.Event], context: PluginContext, channel: Channel | None
    ) -> Delivery | Retry | Iterable[Delivery] | None:
        """Hear of one plan's events together, in place of `melange_notify`.

        Give one answer for them all, or a `Delivery` for each.
        """

    @hookspec
    def melange_channels(self, context: PluginContext) -> Iterable[Channel] | None:
        """The shared channels that this notifier is set up for. With none, it hears nothing."""

    @hookspec
    def melange_plan_waiting(
        self, plan_id: str, proposed_by: str, context: PluginContext, channel: Channel | None
    ) -> Delivery | Retry | None:
        """Hear that a plan waits, where its proposer asked for a ping. None of its text comes."""

    @hookspec
    def melange_remind(
        self,
        construct: Construct,
        threads: Sequence[melange.ThreadDetail],
        context: PluginContext,
        channel: Channel | None,
    ) -> Delivery | Retry | None:
        """Tell a construct of its overdue threads, the longest overdue first. Once a day."""

    @hookspec
    def melange_drafter(self, context: PluginContext) -> melange.drafting.Drafter | None:
        """Make the drafter, if it is configured. It is chosen by its plugin's name."""

    @hookspec
    def melange_recall(
        self, about: str, context: PluginContext
    ) -> Iterable[melange.drafting.Recollection] | None:
        """What a drafter should know when it writes `about` this, the most useful first."""

    @hookspec
    def melange_notes(
        self, subject: melange.ThreadDetail | melange.protocol.Draft, context: PluginContext
    ) -> Iterable[str] | None:
        """One-line remarks to show beside a thread in triage, or a draft before it is sent."""

    @hookspec
    def melange_setup_files(
        self, wanted: frozenset[str], install_from: str | None, context: PluginContext
    ) -> Iterable[SetupFile] | None:
        """The files for the parts that `init` was asked for: `workflows`, or agents by name."""

    @hookspec
    def melange_check(self, context: PluginContext) -> Iterable[Finding] | None:
        """What `doctor` should say of this plugin."""

    @hookspec
    def melange_settings(self, context: PluginContext) -> type | None:
        """The attrs class of this plugin's settings, for `melange config` to list."""
