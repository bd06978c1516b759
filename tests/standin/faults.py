"""What can go wrong with a request. Each entry of a table holds arguments for `StandIn.fail`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple


class Seen(NamedTuple):
    """One request, as the stand-in received it."""

    login: str
    is_write: bool
    fields: list[str]
    query: str
    variables: dict
    at: datetime


#: For `times`: a read is tried again, so one failure is no outage.
ALWAYS = float("inf")


@dataclass
class Fault:
    """Spoils `times` of the requests that `when` picks, after letting `skip` of them pass."""

    when: Callable[[Seen], bool] = lambda seen: True
    skip: int = 0
    times: float = 1
    #: With 5, four requests pass between two that are spoilt.
    every: int = 1
    #: None drops the connection; 0 lets the request through, for the sake of `then`.
    status: int | None = 502
    body: object = "<html>Bad Gateway</html>"
    headers: dict = field(default_factory=dict)
    #: Whether the request takes effect all the same.
    applied: bool = False
    #: Or else, after how many seconds of the stand-in's clock it does.
    late: float | None = None
    #: Runs before the reply, or before the request if that is let through.
    then: Callable[[], object] = lambda: None
    fired: int = 0

    def strikes(self, seen):
        if self.fired >= self.times or not self.when(seen):
            return False
        if self.skip > 0:
            self.skip -= 1
            return False
        self.skip = self.every - 1
        self.fired += 1
        return True


def _errors(*errors, **more):
    return {"status": 200, "body": {"errors": list(errors), **more}}


#: How a request ends that takes GitHub too long.
OVERRUNS = {
    "502": {"status": 502},
    "503": {"status": 503, "body": {"message": "No server is currently available."}},
    "504": {"status": 504, "body": {"message": "We couldn't respond to your request in time."}},
    "502 with errors": _errors({"message": "This may be the result of a timeout"}, data=None)
    | {"status": 502},
    "no body": {"status": 200, "body": ""},
    "no data": {"status": 200, "body": {"data": None}},
    "cut JSON": {"status": 200, "body": '{"data": {"f0": {"repos'},
    "cut stream": {
        "status": 200,
        "body": '{"data": {"f0"',
        "headers": {"Content-Length": 9000, "Connection": "close"},
    },
    "dropped": {"status": None},
    "validation": _errors({"message": "Timeout on validation of query"}),
    "went wrong": _errors({"message": "Something went wrong while executing your query."}),
    "resources": _errors({"type": "RESOURCE_LIMITS_EXCEEDED"}, data={"f0": None}),
}


def heavy_batches(most, *, applied):
    """GitHub refuses every request of more mutations, whether or not it has applied them."""
    error = {"type": "RESOURCE_LIMITS_EXCEEDED", "message": "Resource limits exceeded."}
    aliases = [f"f{number}" for number in range(most + 1)]
    return _errors(*({**error, "path": [a]} for a in aliases), data=dict.fromkeys(aliases)) | {
        "when": lambda seen: seen.is_write and len(seen.fields) > most,
        "times": ALWAYS,
        "applied": applied,
    }


#: What something on the way answers in the forge's place. None tells if a write took effect.
GATEWAYS = {
    "empty 200": {"status": 200, "body": ""},
    "200 with other JSON": {"status": 200, "body": {"message": "OK", "id": 7}},
    "200 with other data": {"status": 200, "body": {"data": {"f0": {"queued": True}}}},
    "200 with a list": {"status": 200, "body": []},
    "login page": {"status": 200, "body": "<html>Sign in to the network</html>"},
    "202": {"status": 202, "body": {"message": "Accepted"}},
    "204": {"status": 204, "body": ""},
    "400 in JSON": {"status": 400, "body": {"message": "Bad upstream response"}},
    "404 in JSON": {"status": 404, "body": {"message": "No route matched"}},
    "408 in JSON": {"status": 408, "body": {"message": "Request Timeout"}},
    "499": {"status": 499, "body": {"message": "Client Closed Request"}},
}

#: A mutation that GitHub's schema refuses. Nothing of the request runs.
INVALID = {
    "argument": _errors(
        {
            "path": ["mutation Melange", "f0", "input"],
            "extensions": {"code": "argumentNotAccepted"},
            "message": "InputObject doesn't accept argument 'stateReason'",
        }
    ),
    "variable": _errors(
        {
            "extensions": {"problems": [{"path": ["stateReason"], "explanation": "Not defined"}]},
            "message": "Variable $v0 was provided invalid value for stateReason",
        }
    ),
}
