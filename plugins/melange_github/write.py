"""Steps as mutations, several to a request."""

from __future__ import annotations

from collections.abc import Sequence
from typing import assert_never

from melange import MelangeError, steps
from melange.steps import Step
from melange.transport import Written

from .api import Answer, Api, Invalid, is_throttle
from .fragments import read_issue
from .look import look
from .query import Data, Field, Ids, in_repository, nodes

# Only these say that a mutation did not happen. After any other error, it may have.
_REFUSALS = ("FORBIDDEN", "NOT_FOUND", "UNPROCESSABLE", "INSUFFICIENT_SCOPES")
_SHOWN = {
    steps.CreateLabel: "label { id }",
    steps.CreateIssue: "issue { ...WholeIssue }",
    steps.AddLabels: "labelable { labels(first: 100) { nodes { id } } }",
}
_HEAD = "pullRequest(number: $number) { state headRefOid }"


class Mutator:
    def __init__(self, api: Api, ids: Ids) -> None:
        self._api = api
        self._ids = ids

    def write(self, batch: Sequence[Step]) -> list[Written]:
        # Someone else may have created a label since the last look, so its id is not known.
        if behind := {step.repo for step in batch if self._lacking(step)}:
            look(self._api, self._ids, behind)
        settled = [self._without_asking(step) for step in batch]
        fields = {n: self._field(step) for n, step in enumerate(batch) if not settled[n]}
        try:
            answers = self._api.write(fields) if fields else {}
        except Invalid as error:
            # Each step goes alone, so that only its own fails.
            refused = Written("refused", error.message)
            return list(map(self._alone, batch)) if len(batch) > 1 else [refused]
        return [settled[n] or self._result(step, answers[n]) for n, step in enumerate(batch)]

    def _alone(self, step: Step) -> Written:
        try:
            return self.write([step])[0]
        except MelangeError as error:
            # Raising would speak for the earlier steps too, which have taken effect.
            return Written("unknown", error.message)

    def _without_asking(self, step: Step) -> Written | None:
        if lacking := self._lacking(step):
            return Written("refused", f"{step.repo} has no label {lacking[0]}")
        target = step.pull if isinstance(step, steps.Merge) else getattr(step, "issue", None)
        if target and target not in self._ids.nodes:
            return Written("refused", f"{target} was not found")
        if isinstance(step, steps.RemoveLabels) and not self._label_ids(step):
            return Written("done")
        return None

    def _field(self, step: Step) -> Field:
        name, given = self._mutation(step)
        return Field(f"{name}(input: $input) {{ {_shown(step)} }}", input=given)

    def _mutation(self, step: Step) -> tuple[str, Data]:
        ids = self._ids.nodes
        match step:
            case steps.CreateLabel(repo, name, color, description):
                given: Data = {"name": name, "color": color, "description": description}
                return "createLabel", {"repositoryId": ids[repo.lower()], **given}
            case steps.CreateIssue(repo, title, body):
                given = {"title": title, "body": body, "labelIds": self._label_ids(step)}
                return "createIssue", {"repositoryId": ids[repo.lower()], **given}
            case steps.AddLabels(ref) | steps.RemoveLabels(ref):
                verb = "addLabelsTo" if isinstance(step, steps.AddLabels) else "removeLabelsFrom"
                given = {"labelableId": ids[ref], "labelIds": self._label_ids(step)}
                return f"{verb}Labelable", given
            case steps.PostComment(ref, body):
                return "addComment", {"subjectId": ids[ref], "body": body}
            case steps.Close(ref, reason):
                return "closeIssue", {"issueId": ids[ref], "stateReason": reason.upper()}
            case steps.Reopen(ref):
                return "reopenIssue", {"issueId": ids[ref]}
            case steps.Merge(ref, head, method):
                given = {"expectedHeadOid": head, "mergeMethod": method.upper()}
                return "mergePullRequest", {"pullRequestId": ids[ref], **given}
        assert_never(step)

    def _result(self, step: Step, answer: Answer) -> Written:
        payload = answer.value
        # An error of the whole request must not be held against a mutation that succeeded.
        error = next((each for each in answer.errors if each.get("path") or not payload), {})
        # A gateway's own JSON would not hold what was asked for.
        if error or not payload or _shown(step).split()[0] not in payload:
            failure = _failure(step, error, answer.retry_after)
            return self._unless_merged(step, failure) if isinstance(step, steps.Merge) else failure
        match step:
            case steps.CreateLabel() if payload["label"]:
                self._ids.labels[step.repo.lower()][step.name.lower()] = payload["label"]["id"]
            case steps.CreateIssue() if payload["issue"]:
                return Written("done", issue=read_issue(payload["issue"]))
            case steps.CreateIssue():
                return Written("unknown", "GitHub did not show the new issue")
            case steps.AddLabels():
                shown = {label["id"] for label in nodes((payload["labelable"] or {}).get("labels"))}
                if not shown.issuperset(self._label_ids(step)):
                    return self._unless_dropped(step)
        return Written("done")

    def _unless_dropped(self, step: steps.AddLabels) -> Written:
        """A reply may be null where the labels should be, so only the issue itself can tell."""
        try:
            seen = look(self._api, self._ids, (), [step.issue])
        except MelangeError as error:
            return Written("unknown", error.message)
        issue = seen.issues.get(step.issue) or seen.pulls.get(step.issue)
        if issue and set(map(str.lower, step.labels)) <= set(map(str.lower, issue.labels)):
            return Written("done")
        return Written("refused", "GitHub dropped the labels; it takes the triage role")

    def _unless_merged(self, step: steps.Merge, failure: Written) -> Written:
        """A merge that is sent again after a lost reply fails because it worked."""
        if failure.state == "throttled":
            return failure
        try:
            answer = self._api.read_one(in_repository(step.repo, _HEAD, number=step.pull.number))
            pull = answer.found().get("pullRequest")
        except MelangeError:
            return Written("unknown", failure.reason)
        if pull and pull["headRefOid"] != step.head:
            return Written("refused", "it has a new head since it was judged")
        return Written("done") if pull and pull["state"] == "MERGED" else failure

    def _label_ids(
        self, step: steps.CreateIssue | steps.AddLabels | steps.RemoveLabels
    ) -> list[str]:
        known = self._ids.labels[step.repo.lower()]
        return [known[name.lower()] for name in step.labels if name.lower() in known]

    def _lacking(self, step: Step) -> list[str]:
        known = self._ids.labels.get(step.repo.lower(), {})
        wanted = step.labels if isinstance(step, steps.CreateIssue | steps.AddLabels) else ()
        return [name for name in wanted if name.lower() not in known]


def _shown(step: Step) -> str:
    """What GitHub is to show of its result."""
    return _SHOWN.get(type(step), "clientMutationId")


def _failure(step: Step, error: Data, retry_after: float) -> Written:
    message = str(error.get("message") or "GitHub gave no result")
    # An error below the mutation's own field is in reading its result, after it took effect.
    if len(error.get("path") or ()) > 1:
        return Written("unknown", message)
    if is_throttle(error):
        return Written("throttled", f"Rate limited: {message}.", retry_after=retry_after)
    if isinstance(step, steps.CreateLabel) and "already" in message:
        return Written("done")
    return Written("refused" if error.get("type") in _REFUSALS else "unknown", message)
