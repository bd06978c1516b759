"""The `local` drafter: one chat completion from any OpenAI-compatible server."""

from __future__ import annotations

import json
from collections.abc import Mapping
from urllib.parse import urlsplit

from attrs import field, frozen

import melange
from melange import ConfigError, PluginContext, Unavailable, hookimpl
from melange.http import Client, NoReply, Reply, on_this_machine


@frozen
class Settings:
    #: The API's root. This is where `llama-server` listens unless told otherwise.
    url: str = "http://127.0.0.1:8080/v1"
    model: str = "default"
    token: str = field(default="", repr=False)
    timeout: float = 120
    max_tokens: int = 1024
    ability: int = 2
    budget: int = 6000
    consent: str = ""


@hookimpl
def melange_drafter(context: PluginContext) -> melange.drafting.Drafter:
    return ChatServer(context.settings(Settings), context.environ)


@hookimpl
def melange_settings() -> type:
    return Settings


class ChatServer:
    def __init__(self, settings: Settings, environ: Mapping[str, str]) -> None:
        address = urlsplit(settings.url)
        if address.scheme not in ("http", "https") or not address.hostname or "@" in address.netloc:
            raise ConfigError("its `url` must start with http or https, and hold no password")
        if not (settings.token.strip().isascii() and settings.token.strip().isprintable()):
            raise ConfigError("its `token` holds characters that no token has")
        self._settings = settings
        self._host = address.netloc
        path = address.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        self._url = address._replace(path=f"{path}/chat/completions").geturl()
        here = on_this_machine(self._url)
        # A proxy would take text that needs no consent off this machine.
        self._environ = {**environ, "no_proxy": "*"} if here else environ
        self.traits = melange.drafting.Traits(
            destination=None if here else f"{address.scheme}://{address.netloc}",
            ability=settings.ability,
            budget=settings.budget,
        )

    def write(self, job: melange.drafting.Job) -> Mapping[str, object]:
        answer = self._post(
            {
                "model": self._settings.model,
                "messages": [
                    {"role": "system", "content": job.instructions},
                    {"role": "user", "content": job.data},
                ],
                "response_format": {
                    "type": "json_schema",
                    "json_schema": {"name": "draft", "strict": True, "schema": job.schema},
                },
                "max_tokens": self._settings.max_tokens,
                "temperature": 0,
            }
        )
        try:
            choice = answer.json["choices"][0]
            if choice.get("finish_reason") == "length":
                raise Unavailable(f"its answer was cut off at {self._settings.max_tokens} tokens")
            if choice["message"].get("refusal"):
                raise melange.drafting.GaveUp("the model refused")
            return {**json.loads(choice["message"]["content"])}
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise Unavailable("its answer is not the JSON that was asked for") from None

    def _post(self, request: Mapping[str, object]) -> Reply:
        token, seconds = self._settings.token.strip(), self._settings.timeout
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        try:
            with Client(self._environ, headers) as http:
                reply = http.request("POST", self._url, json=request, timeout=seconds)
        except NoReply as error:
            if error.timed_out:
                raise Unavailable(f"no answer in {seconds:g} s") from None
            why = f"{error.message} {error.hint}".rstrip(". ")
            raise Unavailable(why[0].lower() + why[1:]) from None
        if reply.status != 200:
            raise Unavailable(f"{self._host} answered HTTP {reply.status}")
        return reply
