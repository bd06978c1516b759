"""The `graphql` transport: a token, gql and aiohttp."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from attrs import field, frozen

from melange import ConfigError, NotSignedIn, PluginContext, hookimpl, http
from melange.transport import Transport

from .transport import GitHub
from .wire import Wire, is_hosted, not_signed_in, other_host, users_host

_ADDRESS = r"(?i)https?://(([\w.-]+|\[[\da-f:]+\])(:\d+)?)(/|$)"


@frozen
class Settings:
    #: In place of `GH_TOKEN` and `GITHUB_TOKEN`.
    token: str = field(default="", repr=False)


def token_setting(context: PluginContext) -> str:
    return context.client.context("graphql").settings(Settings).token


@hookimpl
def melange_settings() -> type:
    return Settings


@hookimpl
def melange_transport(context: PluginContext) -> Transport:
    return GitHub(GraphQLWire(context))


class GraphQLWire(Wire):
    sign_in = "Set GH_TOKEN or GITHUB_TOKEN to a valid token."

    def __init__(self, context: PluginContext, without_token: tuple[str, str] | None = None):
        self.context = context
        self._without_token = without_token or ("No GitHub token.", self.sign_in)
        self._url = endpoint(context.environ)
        if not (address := re.match(_ADDRESS, self._url)):
            raise ConfigError(
                "GitHub's address is not valid.",
                "GITHUB_GRAPHQL_URL and GITHUB_API_URL take https://HOST/..., with no password; "
                "GH_HOST takes the host alone.",
            )
        self.host = address[1].lower().removeprefix("api.")

    @cached_property
    def _http(self) -> http.Client:
        environ = self.context.environ
        given = (
            token_setting(self.context) or environ.get("GH_TOKEN") or environ.get("GITHUB_TOKEN")
        )
        if not (token := (given or "").strip()):
            raise NotSignedIn(*self._without_token)
        if not (token.isascii() and token.isprintable()):
            raise NotSignedIn("The token holds characters that no token has.", self.sign_in)
        return http.Client(environ, {"Authorization": f"Bearer {token}"})

    def post(self, query: str, variables: Mapping[str, Any], timeout: float) -> http.Reply:
        # A missing token is told without waiting for gql to load.
        client = self._http
        from .gql_request import execute

        return execute(client, self._url, query, variables, timeout)

    def get(self, path: str, timeout: float) -> http.Reply:
        root = self._url.removesuffix("/graphql")
        url = f"{root}{'/v3' if root.endswith('/api') else ''}/{path}"
        return self._http.request("GET", url, timeout=timeout)

    def close(self) -> None:
        if "_http" in vars(self):
            self._http.close()


def endpoint(environ: Mapping[str, str]) -> str:
    if url := environ.get("GITHUB_GRAPHQL_URL"):
        return url
    if api := environ.get("GITHUB_API_URL"):
        return api.rstrip("/").removesuffix("/v3") + "/graphql"
    if host := other_host(environ):
        raise not_signed_in(host)
    host = users_host(environ)
    return f"https://api.{host}/graphql" if is_hosted(host) else f"https://{host}/api/graphql"
