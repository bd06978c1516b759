"""The `graphql` transport: a token, gql and aiohttp."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from attrs import field, frozen

from melange import ConfigError, NotSignedIn, PluginContext, hookimpl
from melange.http import Client, Reply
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
        environ = context.environ
        tokens = (token_setting(context), environ.get("GH_TOKEN"), environ.get("GITHUB_TOKEN"))
        self._token = next(filter(None, tokens), "").strip()
        self._http = Client(environ, {"Authorization": f"Bearer {self._token}"})

    def post(self, query: str, variables: Mapping[str, Any], timeout: float) -> Reply:
        self._check_token()
        from .gql_request import execute

        return execute(self._http, self._url, query, variables, timeout)

    def get(self, path: str, timeout: float) -> Reply:
        self._check_token()
        root = self._url.removesuffix("/graphql")
        url = f"{root}{'/v3' if root.endswith('/api') else ''}/{path}"
        return self._http.request("GET", url, timeout=timeout)

    def _check_token(self) -> None:
        if not self._token:
            raise NotSignedIn(*self._without_token)
        if not (self._token.isascii() and self._token.isprintable()):
            raise NotSignedIn("The token holds characters that no token has.", self.sign_in)

    def close(self) -> None:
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
