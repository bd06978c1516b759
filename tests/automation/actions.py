"""Actions for the stand-in: the events that its changes fire, run through `melange event`."""

import json
import shutil
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import yaml

from melange_github.actions.files import workflows
from tests.automation.expressions import evaluate
from tests.discord.server import Discord
from tests.standin.model import LabeledEvent
from tests.standin.pulls import PullRequest

BOT = "github-actions[bot]"
MIRA, TOMAS, YUKI = (str(10**17 + n) for n in (1, 2, 3))
WORKFLOWS = [yaml.safe_load(file.content) for file in workflows("./melange")]


def starts_a_job(workflow, name, payload):
    # YAML reads `on` as true.
    on, (job,) = workflow[True], workflow["jobs"].values()
    if name not in on or ("action" in payload and payload["action"] not in on[name]["types"]):
        return False
    return bool(evaluate(job["if"], github={"event_name": name, "event": payload}))


class Actions:
    """`login` is whom the workflows' token belongs to."""

    def __init__(self, org):
        self.org, self.hub, self.login = org, org.hub, BOT
        # An app writes under its name without the suffix.
        self.hub.actors[BOT.removesuffix("[bot]")] = self.hub.actor(BOT)
        self.discord = org.enter_context(Discord())
        #: Whether the workflows' own token cannot even read the other repositories.
        self.private = False
        self._seen, self._told = {}, 0

    def fired(self, by="tomas"):
        """Those of `happened` for which the workflows' files start a job."""
        events = self.happened(by)
        return [e for e in events for workflow in WORKFLOWS if starts_a_job(workflow, *e)]

    def happened(self, by="tomas"):
        """The events since the last call. `by` did whatever has no author of its own."""
        events = []
        for repo in self.hub.repos.values():
            for issue in repo.issue_map.values():
                events += _events(issue, self._seen.get(issue), by)
                self._seen[issue] = (issue.state, len(issue.events), len(issue.comment_list))
        return events

    def environ(self, name, payload):
        path = self.org.root / "event.json"
        path.write_text(json.dumps(payload))
        return {
            "GH_TOKEN": f"token-{self.login}",
            "GITHUB_EVENT_NAME": name,
            "GITHUB_EVENT_PATH": str(path),
            "MELANGE_DISCORD_WEBHOOK": self.discord.url,
            "MELANGE_HOME": str(self.org.root / "runner"),
        }

    def deliver(self, name, payload, *flags):
        construct = payload["repository"]["name"]
        with self._runner(construct):
            return self.org.cli(construct, "event", *flags, **self.environ(name, payload))

    @contextmanager
    def _runner(self, construct):
        """A runner starts with no state, and its own token writes to no other repository."""
        for folder in ("runner", f"{construct}/grimoires"):
            shutil.rmtree(self.org.root / folder, ignore_errors=True)
        others = set(self.hub.repos.values()) - {self.hub.repos[f"acme/{construct}"]}
        limits = {"allows": lambda viewer, role: False} | (
            {"forbidden": True} if self.private else {}
        )
        with ExitStack() as stack:
            for repo in others if self.login == BOT else ():
                stack.enter_context(patch.multiple(repo, **limits))
            yield

    def run(self, by="tomas", events=None):
        """Run the workflows for all that has happened. Gives whom each new message pings."""
        events = self.fired(by) if events is None else events
        while events:
            for name, payload in events:
                ran = self.deliver(name, payload)
                assert ran.code == 0, ran
            echoes = self.fired(self.login)
            events = [] if self.login == BOT else echoes
        return self.pings()

    def schedule(self, name="atlas"):
        return self.run(events=[("schedule", {"repository": {"name": name}})])

    def pings(self):
        new, self._told = self.discord.messages[self._told :], len(self.discord.messages)
        return [" ".join(sorted(message.pinged)) for message in new]


def _events(issue, before, by):
    full_name = issue.repository.nameWithOwner
    state, labelled, comments = before or ("OPEN", 0, 0)
    author = issue.author.login

    def event(name, action, sender, **more):
        repository = {"full_name": full_name, "name": full_name.partition("/")[2]}
        repository["default_branch"] = issue.repository.default_branch
        payload = {"repository": repository, "sender": {"login": sender}} | more
        return name, payload | ({"action": action} if action else {})

    if isinstance(issue, PullRequest):
        if state != issue.state:
            pull = {"number": issue.number, "merged": issue.state == "MERGED"}
            yield event("pull_request_target", "closed", by, pull_request=pull)
            if pull["merged"]:
                yield event("push", None, by, ref=f"refs/heads/{issue.baseRefName}")
        return
    labels = [{"name": name} for name in issue.label_names]
    shown = {"number": issue.number, "labels": labels, "user": {"login": author}}
    shown |= {"body": issue.body, "comments": comments}
    shown |= {"created_at": issue.createdAt, "updated_at": issue.updatedAt}
    if not before:
        yield event("issues", "opened", author, issue=shown)
    for added in (each for each in issue.events[labelled:] if isinstance(each, LabeledEvent)):
        sender = by if before else author
        yield event("issues", "labeled", sender, issue=shown, label={"name": added.label.name})
    for each in issue.comment_list[comments:]:
        login = each.author.login
        comment = {"body": each.body, "created_at": each.createdAt, "user": {"login": login}}
        yield event("issue_comment", "created", login, issue=shown, comment=comment)
    if state != issue.state:
        yield event("issues", "reopened" if issue.state == "OPEN" else "closed", by, issue=shown)
