"""Steps as mutations, several to a request."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, assert_never

from melange import MelangeError
from melange.steps import (
    AddLabels,
    Close,
    CreateIssue,
    CreateLabel,
    Merge,
    PostComment,
    RemoveLabels,
    Reopen,
    Step,
)
from melange.transport import Written

from .api import Answer, Api, Request, TooHeavy, is_heavy, is_invalid, is_throttle
from .fragments import Data, nodes, read_issue
from .look import Looker

if TYPE_CHECKING:
    from melange.transport import PullRequests

# Only these say that a mutation did not happen. After any other error, it may have.
_REFUSALS = ("FORBIDDEN", "NOT_FOUND", "UNPROCESSABLE", "INSUFFICIENT_SCOPES")


class _Mutation(NamedTuple):
    name: str
    input: Data
    selection: str = "clientMutationId"


class Mutator:
    def __init__(self, api: Api, looker: Looker, pulls: Callable[[], PullRequests]) -> None:
        self._api = api
        self._looker = looker
        self._pulls = pulls

    def write(self, steps: Sequence[Step]) -> list[Written]:
        # Someone else may have created a label since the last look, so its id is not known.
        if behind := {step.repo for step in steps if self._lacking(step)}:
            self._looker.look(behind, ())
        request = Request("mutation")
        asked = [self._ask(request, step) for step in steps]
        if not request.variables:
            return [each for each in asked if isinstance(each, Written)]
        answer = self._api.send(request)
        if len(steps) > 1 and any(map(is_heavy, answer.errors)):
            # Any of them may have run. As after an outage, the client checks and sends fewer.
            raise TooHeavy(f"GitHub found {len(steps)} writes too many for one request.")
        if not answer.data and (invalid := next(filter(is_invalid, answer.errors), None)):
            return self._apart(steps, str(invalid.get("message")))
        return [
            each if isinstance(each, Written) else self._result(step, answer, each)
            for step, each in zip(steps, asked, strict=True)
        ]

    def _apart(self, steps: Sequence[Step], why: str) -> list[Written]:
        """Nothing of an invalid request ran. Each step goes alone, so that only its own fails."""
        if len(steps) == 1:
            return [Written("refused", f"GitHub does not accept the request: {why}")]
        results = []
        for step in steps:
            try:
                results += self.write([step])
            except MelangeError as error:
                # Raising would speak for the earlier steps too, which have taken effect.
                results.append(Written("unknown", error.message))
        return results

    def _ask(self, request: Request, step: Step) -> str | Written:
        if lacking := self._lacking(step):
            return Written("refused", f"{step.repo} has no label {lacking[0]}")
        target = step.pull if isinstance(step, Merge) else getattr(step, "issue", None)
        if target and target not in self._looker.ids:
            return Written("refused", f"{target} was not found")
        if isinstance(step, RemoveLabels) and not self._label_ids(step):
            return Written("done")
        name, given, selection = self._mutation(step)
        variable = request.value(f"{name[0].upper()}{name[1:]}Input!", given)
        return request.add(f"{name}(input: {variable}) {{ {selection} }}")

    def _mutation(self, step: Step) -> _Mutation:
        ids = self._looker.ids
        match step:
            case CreateLabel(repo, name, color, description):
                given: Data = {"name": name, "color": color, "description": description}
                given["repositoryId"] = ids[repo.lower()]
                return _Mutation("createLabel", given, "label { id }")
            case CreateIssue(repo, title, body):
                given = {"title": title, "body": body, "labelIds": self._label_ids(step)}
                given["repositoryId"] = ids[repo.lower()]
                return _Mutation("createIssue", given, "issue { ...WholeIssue }")
            case AddLabels(ref):
                given = {"labelableId": ids[ref], "labelIds": self._label_ids(step)}
                labels = "labelable { labels(first: 100) { nodes { id } } }"
                return _Mutation("addLabelsToLabelable", given, labels)
            case RemoveLabels(ref):
                given = {"labelableId": ids[ref], "labelIds": self._label_ids(step)}
                return _Mutation("removeLabelsFromLabelable", given)
            case PostComment(ref, body):
                return _Mutation("addComment", {"subjectId": ids[ref], "body": body})
            case Close(ref, reason):
                return _Mutation("closeIssue", {"issueId": ids[ref], "stateReason": reason.upper()})
            case Reopen(ref):
                return _Mutation("reopenIssue", {"issueId": ids[ref]})
            case Merge(ref, head, method):
                given = {"expectedHeadOid": head, "mergeMethod": method.upper()}
                return _Mutation("mergePullRequest", {"pullRequestId": ids[ref], **given})
        assert_never(step)

    def _result(self, step: Step, answer: Answer, alias: str) -> Written:
        payload, error = answer.data.get(alias), next(iter(answer.errors_at(alias)), {})
        # A gateway's own JSON would not hold what was asked for.
        if error or not payload or self._mutation(step).selection.split()[0] not in payload:
            failure = _failure(step, error, answer)
            return self._unless_merged(step, failure) if isinstance(step, Merge) else failure
        if isinstance(step, CreateLabel) and payload["label"]:
            self._looker.label_ids[step.repo.lower()][step.name.lower()] = payload["label"]["id"]
        if isinstance(step, CreateIssue):
            if not (node := payload["issue"]):
                return Written("unknown", "GitHub did not show the new issue")
            return Written("done", issue=read_issue(node))
        if isinstance(step, AddLabels):
            shown = {label["id"] for label in nodes((payload["labelable"] or {}).get("labels"))}
            if not shown.issuperset(self._label_ids(step)):
                return self._unless_dropped(step)
        return Written("done")

    def _unless_dropped(self, step: AddLabels) -> Written:
        """A reply may be null where the labels should be, so only the issue itself can tell."""
        try:
            seen = self._looker.look((), [step.issue])
        except MelangeError as error:
            return Written("unknown", error.message)
        issue = seen.issues.get(step.issue) or seen.pulls.get(step.issue)
        if issue and set(map(str.lower, step.labels)) <= set(map(str.lower, issue.labels)):
            return Written("done")
        return Written("refused", "GitHub dropped the labels; it takes the triage role")

    def _unless_merged(self, step: Merge, failure: Written) -> Written:
        """A merge that is sent again after a lost reply fails because it worked."""
        if failure.state == "throttled":
            return failure
        try:
            pull = self._pulls().pulls([step.pull]).get(step.pull)
        except MelangeError:
            return Written("unknown", failure.reason)
        if pull and pull.head != step.head:
            return Written("refused", "it has a new head since it was judged")
        return Written("done") if pull and pull.state == "merged" else failure

    def _label_ids(self, step: CreateIssue | AddLabels | RemoveLabels) -> list[str]:
        known = self._looker.label_ids[step.repo.lower()]
        return [known[name.lower()] for name in step.labels if name.lower() in known]

    def _lacking(self, step: Step) -> list[str]:
        known = self._looker.label_ids.get(step.repo.lower(), {})
        wanted = step.labels if isinstance(step, CreateIssue | AddLabels) else ()
        return [name for name in wanted if name.lower() not in known]


def _failure(step: Step, error: Data, answer: Answer) -> Written:
    message = str(error.get("message") or "GitHub gave no result")
    # An error below the mutation's own field is in reading its result, after it took effect.
    if len(error.get("path") or ()) > 1:
        return Written("unknown", message)
    if is_throttle(error):
        return Written("throttled", f"Rate limited: {message}.", retry_after=answer.retry_after)
    if isinstance(step, CreateLabel) and "already" in message:
        return Written("done")
    return Written("refused" if error.get("type") in _REFUSALS else "unknown", message)
