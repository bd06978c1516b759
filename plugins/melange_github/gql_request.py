"""GraphQL requests through gql. It is slow to import, so the first request loads this."""

from __future__ import annotations

from collections.abc import Awaitable, Mapping
from typing import Any

from aiohttp import ClientSession
from gql import GraphQLRequest
from gql.transport.aiohttp import AIOHTTPTransport

from melange.http import Client, Reply


class _Verbatim(GraphQLRequest):
    """gql would parse the query and print it again, which costs more than all the rest."""

    def __init__(self, query: str, variables: Mapping[str, Any]) -> None:
        self._payload = {"query": query, "variables": variables}

    @property
    def payload(self) -> dict[str, Any]:
        return self._payload


def execute(
    http: Client, url: str, query: str, variables: Mapping[str, Any], timeout: float
) -> Reply:
    def send(session: ClientSession, options: dict[str, Any]) -> Awaitable[object]:
        transport = AIOHTTPTransport(url)
        transport.session = session
        return transport.execute(_Verbatim(query, variables), extra_args=options)

    return http.exchange(url, send, timeout)
