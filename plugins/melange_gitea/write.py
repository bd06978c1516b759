"""Steps as requests. None is ever sent twice."""

from __future__ import annotations

import unicodedata
from typing import assert_never

from attrs import evolve

from melange import MelangeError, steps
from melange.protocol import Ref
from melange.steps import Step
from melange.transport import Written

from .api import Api, Data, Denied, in_repo
from .issues import read_issue
from .labels import Labels, named
from .people import People
from .pulls import once_checked, pull_path, recorded_head

_DONE = Written("done")
_UNCONFIRMED = Written("unknown", "something other than Gitea answered")


class Writer:
    """Writes one step in `repo`, the present name of the step's repository."""

    def __init__(self, api: Api, labels: Labels, repo: str) -> None:
        self._api = api
        self._labels = labels
        self._repo = repo

    def write(self, step: Step) -> Written:
        try:
            return self._write(step)
        except Denied as denial:
            return Written("refused", denial.message)

    def _write(self, step: Step) -> Written:
        match step:
            case steps.CreateLabel():
                return self._create_label(step)
            case steps.CreateIssue() | steps.AddLabels():
                ids = self._labels.ids(self._repo, step.labels)
                if lacking := [name for name, id in ids.items() if id is None]:
                    return Written("refused", f"{step.repo} has no label {lacking[0]}")
                if isinstance(step, steps.CreateIssue):
                    return self._create_issue(step, list(ids.values()))
                return self._add_labels(step, list(ids.values()))
            case steps.RemoveLabels():
                return self._remove_labels(step)
            case steps.PostComment(ref, body):
                path = self._issue(ref, "comments")
                return _confirmed(self._api.write("POST", path, {"body": body}, status=201), "body")
            case steps.Close(ref) | steps.Reopen(ref):
                state = "closed" if isinstance(step, steps.Close) else "open"
                node = self._api.write("PATCH", self._issue(ref), {"state": state}, status=201)
                return _confirmed(node, "state")
            case steps.Merge():
                return _merge(self._api, evolve(step, pull=Ref(self._repo, step.pull.number)))
            case _:
                assert_never(step)

    def _create_label(self, step: steps.CreateLabel) -> Written:
        # Gitea would make a second label of the same name.
        if named(self._labels.read(self._repo), step.name):
            return _DONE
        label = {"name": step.name, "color": step.color, "description": step.description}
        made = self._api.write("POST", in_repo(self._repo, "labels"), label, status=201)
        return _confirmed(made, "color")

    def _create_issue(self, step: steps.CreateIssue, ids: list[int | None]) -> Written:
        given = {"title": step.title, "body": step.body, "labels": ids}
        node = self._api.write("POST", in_repo(self._repo, "issues"), given, status=201)
        try:
            # Its labels are the ones that Gitea kept, by which the client judges the delivery.
            return Written("done", issue=read_issue(People(self._api), node, []))
        except MelangeError as error:
            # Any other error would say that the issue was not created.
            return Written("unknown", error.message)

    def _add_labels(self, step: steps.AddLabels, ids: list[int | None]) -> Written:
        path = self._issue(step.issue, "labels")
        carried = self._api.write("POST", path, {"labels": ids}, status=200)
        if all(named(carried, name) for name in step.labels):
            return _DONE
        # Gitea would show the labels that the issue has, and a gateway would not.
        if carried != self._api.get(path):
            return _UNCONFIRMED
        dropped = next(name for name in step.labels if not named(carried, name))
        return Written("refused", f"Gitea dropped the label {dropped}")

    def _remove_labels(self, step: steps.RemoveLabels) -> Written:
        path = self._issue(step.issue, "labels")

        def carried() -> list[Data]:
            labels = self._api.get(path)
            return [label for name in step.labels for label in named(labels, name)]

        for label in (unwanted := carried()):
            self._api.write("DELETE", f"{path}/{label['id']:d}", status=204)
        # An empty 204 could be a gateway's too.
        return _UNCONFIRMED if unwanted and carried() else _DONE

    def _issue(self, ref: Ref, *parts: object) -> str:
        return in_repo(self._repo, "issues", ref.number, *parts)


def _merge(api: Api, step: steps.Merge) -> Written:
    node = once_checked(api, step.pull)
    if node["merged"]:
        if recorded_head(api, step.pull) == step.head:
            return _DONE
        return Written("refused", f"{step.pull} was merged at another commit")
    if not step.head or node["head"]["sha"] != step.head:
        return Written("refused", f"the head of {step.pull} has moved")
    if node["state"] == "open" and not node["draft"] and not node["mergeable"]:
        return Written("refused", f"{step.pull} has conflicts, or Gitea is still looking for them")
    # The head may move yet, so Gitea compares it again as it merges.
    wanted = {"Do": step.method, "head_commit_id": step.head}
    api.write("POST", pull_path(step.pull, "merge"), wanted, status=200)
    # Gitea's reply is an empty 200, which a gateway may send too.
    if api.get(pull_path(step.pull))["merged"]:
        return _DONE
    return Written("unknown", f"{step.pull} does not show as merged")


def _confirmed(stored: Data | None, field: str) -> Written:
    """Gitea answers with what it stored."""
    return _DONE if stored and field in stored else _UNCONFIRMED


def title_length(title: str) -> int:
    """As Gitea counts it, before cutting it without a word: most beyond Latin-1 count twice."""
    return sum(1 if _is_narrow(character) else 2 for character in title)


def _is_narrow(character: str) -> bool:
    kind = unicodedata.category(character)
    takes_no_room = kind[0] in "MZ" or kind == "Cf"
    return ord(character) <= 0xFF or (takes_no_room and character != "\N{IDEOGRAPHIC SPACE}")
