"""Takes one job to the drafters in turn, and comes back with text whatever they do."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple, cast

from attrs import define, evolve, field, frozen

from .. import clock
from ..config.settings import Config
from ..errors import ConfigError, MelangeError, Unavailable
from ..plugins import Plugins
from ..protocol import harmless_line, links_in
from ..protocol.text import credential_in, without_secrets
from . import Drafted, Drafter, GaveUp, Job, Traits
from .budget import within
from .router import record, route

_REFUSED = "refused"


@frozen
class _Settings:
    #: The destination that the user allowed, so that another address asks again.
    consent: str = ""


class _Offer(NamedTuple):
    plugin: str
    drafter: Drafter


@define
class Attempt:
    """Serves one call of `draft`."""

    _config: Config
    _plugins: Plugins
    _named: str | None
    #: Asks the user a question, and tells whether they said yes.
    _ask: Callable[[str], bool] | None
    _progress: Callable[[str], object] | None
    #: What has happened so far, for the user to read.
    _story: list[str] = field(factory=list)

    def draft(self, job: Job) -> Drafted:
        offers = self._offers(self._named or self._config.core.drafter)
        traits = {name: offer.drafter.traits for name, offer in offers.items()}
        if job.recalls and any(each.cost for each in traits.values()):
            about = job.quoted.get("title") or job.note.strip().partition("\n")[0]
            job = evolve(job, memory=tuple(self._plugins.recall(about)))
        job = evolve(job, today=clock.now().astimezone().date())
        order, why = route(job, traits, self._config.folders.state)
        self._story.insert(0, why)
        beyond = -1
        for name in order:
            if traits[name].cost and traits[name].ability <= beyond:
                continue
            try:
                outcome = self._try(name, offers[name], job)
            except KeyboardInterrupt:
                self._story.append(f"{name} was interrupted")
                break
            if isinstance(outcome, Drafted):
                return outcome
            if isinstance(outcome, GaveUp):
                beyond = traits[name].ability
            elif outcome:
                break
        texts = dict.fromkeys(job.fields, "") | {next(iter(job.fields)): job.note}
        return Drafted(texts=texts, drafter=None, why=self._told())

    def _offers(self, wanted: str) -> dict[str, _Offer]:
        # Transports share the plugins' names, so `local` has to be packaged as `local-model`.
        made = {answer.plugin.removesuffix("-model"): answer for answer in self._plugins.drafters()}
        offers = {}
        for name in (each.strip().removesuffix("-model") for each in wanted.split(",")):
            if name not in made:
                raise ConfigError(
                    f"There is no drafter `{harmless_line(name)}`.",
                    f"Name one or more of: {', '.join(sorted(made))}.",
                )
            plugin, items, problem, *_ = made[name]
            drafter = items[0] if items else None
            if isinstance(getattr(drafter, "traits", None), Traits):
                offers[name] = _Offer(plugin, cast("Drafter", drafter))
            else:
                lack = "has no traits" if drafter else "is not configured"
                self._story.append(f"{name} {problem or lack}")
        return offers

    def _try(self, name: str, offer: _Offer, job: Job) -> Drafted | BaseException | None:
        """The draft, or the drafter's own error. None if it may not be asked."""
        traits, state = offer.drafter.traits, self._config.folders.state
        by_model = traits.cost > 0
        # Of the whole job, since a credential that the budget cuts in two has lost its shape.
        if reason := self._withheld(job, offer.plugin, traits.destination):
            self._story.append(f"{name} {reason}")
            return None
        cut = within(job, traits.budget) if by_model else job
        if by_model and self._progress is not None:
            self._progress(name)
        try:
            with self._config.meter.measure("draft") as facts:
                facts["drafter"] = name
                texts = _checked(offer.drafter.write(cut), job, by_model=by_model)
        except (Exception, SystemExit) as error:  # noqa: BLE001
            record(state, name, failed=True)
            plain = isinstance(error, MelangeError | GaveUp)
            said = without_secrets(str(error) if plain else f"{type(error).__name__}: {error}")
            ended = "gave up" if isinstance(error, GaveUp) else "failed"
            self._story.append(f"{name} {ended}: {said}")
            return error
        record(state, name, failed=False)
        if by_model and not texts[first := next(iter(texts))]:
            # A model that skips the main field must not make the note vanish.
            texts[first] = job.note
        return Drafted(
            texts=texts,
            drafter=name,
            why=self._told() or self._chosen_by(),
            by_model=by_model,
            shortened=(cut.quoted, cut.replies) != (job.quoted, job.replies),
        )

    def _withheld(self, job: Job, plugin: str, destination: str | None) -> str | None:
        """Why the job may not leave this machine, if it may not. Either answer is kept."""
        if destination is None:
            return None
        text = "\n".join((*job.texts, *(each.text for each in job.memory)))
        secrets = self._config.secrets(self._plugins.settings())
        own = (f"a secret from {setting}" for secret, setting in secrets.items() if secret in text)
        if kind := credential_in(text) or next(own, None):
            return f"was not asked, as the text holds {kind}"
        answer = self._config.section(_Settings, plugin).consent
        if answer != destination and self._ask is not None and (answer != _REFUSED or self._named):
            question = "Send your notes, thread text and memory to {}, now and in future?"
            answer = destination if self._ask(question.format(destination)) else _REFUSED
            self._config.save(("plugins", plugin, "consent"), answer)
        if answer != destination:
            return f"lacks your consent to send text to {destination}"
        return None

    def _chosen_by(self) -> str:
        if self._named:
            return "you asked for it"
        return "the default" if self._config.core.drafter == "template" else "your setting"

    def _told(self) -> str:
        return harmless_line("; ".join(part.rstrip(".") for part in self._story if part))


def _checked(answer: object, job: Job, *, by_model: bool) -> dict[str, str]:
    """The job's fields and no others, so that no answer can pick an action, target or impact."""
    given = answer if isinstance(answer, Mapping) else {}
    texts = {name: text for name in job.fields if isinstance(text := given.get(name), str)}
    if len(texts) < len(job.fields):
        raise Unavailable("its answer lacks a field")
    written = "\n\n".join(texts.values())
    written.encode()  # JSON can hold half a character, and no forge takes one.
    if (by_model or job.note.strip()) and not written.strip():
        raise GaveUp("it left every field empty")
    # In a comment, "Fixed in #7" is an action.
    if "message" in texts and set(links_in(written, "o/r")) - set(links_in(job.note, "o/r")):
        raise Unavailable("it names a pull request as the fix, and your note does not")
    return {name: text.strip() for name, text in texts.items()}
