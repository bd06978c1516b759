"""Takes one job to the drafters in turn, and comes back with text whatever they do."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple, cast

from attrs import evolve

from .. import clock
from ..config.settings import Config
from ..errors import ConfigError, MelangeError, Unavailable
from ..plugins import Plugins
from ..protocol import harmless_line, links_in
from ..protocol.text import without_secrets
from .budget import within
from .consent import Ask, withheld
from .drafter import Drafted, Drafter, GaveUp, Traits
from .failures import Failures
from .job import Job, Recollection
from .router import Route, route


class _Offer(NamedTuple):
    plugin: str
    drafter: Drafter


class Attempt:
    """Serves one call of `draft`."""

    def __init__(
        self,
        config: Config,
        plugins: Plugins,
        named: str | None,
        ask: Ask | None,
        progress: Callable[[str], object] | None,
    ) -> None:
        self._config = config
        self._plugins = plugins
        self._named = named
        self._ask = ask
        self._progress = progress
        self._failures = Failures(config.folders.state)
        #: What has happened so far, for the user to read.
        self._story: list[str] = []

    def draft(self, job: Job) -> Drafted:
        offers = self._offers(self._named or self._config.core.drafter)
        if any(offer.drafter.traits.cost for offer in offers.values()):
            job = evolve(job, memory=self._recall(job))
        job = evolve(job, today=clock.now().astimezone().date())
        order, why = self._route(job, offers)
        self._story.insert(0, why)
        return self._first_draft(job, {name: offers[name] for name in order}) or Drafted(
            texts=dict.fromkeys(job.fields, "") | {next(iter(job.fields)): job.note},
            drafter=None,
            why=self._told(),
        )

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

    def _recall(self, job: Job) -> tuple[Recollection, ...]:
        about = job.quoted.get("title") or job.note.strip().partition("\n")[0]
        return tuple(self._plugins.recall(about))

    def _route(self, job: Job, offers: Mapping[str, _Offer]) -> Route:
        if len(offers) < 2:
            return Route(list(offers), "")
        traits = {name: offer.drafter.traits for name, offer in offers.items()}
        cheapest = min(traits, key=lambda name: (not traits[name].cost, traits[name].cost))
        failures = 0
        with suppress(MelangeError):  # One signal less is no reason to lose a note.
            failures = self._failures.recent(cheapest)
        return route(job, traits, failures)

    def _first_draft(self, job: Job, offers: Mapping[str, _Offer]) -> Drafted | None:
        beyond = -1
        for name, offer in offers.items():
            if offer.drafter.traits.ability <= beyond and offer.drafter.traits.cost:
                continue
            try:
                if drafted := self._try(name, offer, job):
                    return drafted
            except GaveUp as error:
                self._story.append(f"{name} gave up: {_safe(error)}")
                beyond = offer.drafter.traits.ability
            except KeyboardInterrupt:
                self._story.append(f"{name} was interrupted")
                break
            except _Failed as error:
                self._story.append(f"{name} failed: {error}")
                break
        return None

    def _try(self, name: str, offer: _Offer, job: Job) -> Drafted | None:
        traits = offer.drafter.traits
        cut = within(job, traits.budget) if traits.cost else job
        if traits.destination is not None:
            again = self._named is not None
            reason = withheld(
                self._config, offer.plugin, traits.destination, cut, self._ask, ask_again=again
            )
            if reason:
                self._story.append(f"{name} {reason}")
                return None
        if traits.cost and self._progress is not None:
            self._progress(name)
        try:
            with self._config.meter.measure("draft") as facts:
                facts["drafter"] = name
                texts = _checked(offer.drafter.write(cut), job, by_model=traits.cost > 0)
        except (Exception, SystemExit) as error:
            self._record(name, failed=True)
            if isinstance(error, GaveUp):
                raise
            raise _Failed(_safe(error)) from error
        self._record(name, failed=False)
        first = next(iter(texts))
        if traits.cost and not texts[first]:
            # A model that skips the main field must not make the note vanish.
            texts[first] = job.note
        return Drafted(
            texts=texts,
            drafter=name,
            why=self._told() or self._chosen_by(),
            by_model=traits.cost > 0,
            shortened=(cut.quoted, cut.replies) != (job.quoted, job.replies),
        )

    def _record(self, name: str, *, failed: bool) -> None:
        with suppress(MelangeError):
            self._failures.record(name, failed=failed)

    def _chosen_by(self) -> str:
        if self._named:
            return "you asked for it"
        return "the default" if self._config.core.drafter == "template" else "your setting"

    def _told(self) -> str:
        return harmless_line("; ".join(part.rstrip(".") for part in self._story if part))


class _Failed(Exception):
    pass


def _safe(error: BaseException) -> str:
    plain = isinstance(error, MelangeError | GaveUp)
    return without_secrets(str(error) if plain else f"{type(error).__name__}: {error}")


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
