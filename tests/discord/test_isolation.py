"""A plugin that cannot be imported, raises or hangs is named, and stops no other."""

import asyncio
import threading
from importlib import import_module
from inspect import isfunction
from typing import get_type_hints

import pytest

from melange import Delivery, PluginContext, approve_all, hookimpl
from melange.hooks import Hooks
from tests.discord.server import SECRET

SEND = ("atlas", "send", "beacon", "Export stops early", "--impact", "important", "--yes")
HOOK = "import melange\n@melange.hookimpl\ndef melange_notify({}):\n    {}\n"


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ("import no_such_module", "could not be loaded: ModuleNotFoundError"),
        ("def broken(:", "could not be loaded: SyntaxError"),
        ("raise SystemExit(9)", "could not be loaded: SystemExit"),
        (HOOK.format("evnet", "pass"), "could not be loaded: PluginValidationError"),
        (HOOK.format("event", "raise SystemExit(9)"), "failed: SystemExit"),
        (HOOK.format("", f"raise OSError('https://chat.example/{SECRET}')"), "failed: OSError"),
    ],
)
def test_a_broken_plugin(local, discord, install, source, told):
    install(source)
    ran = local.cli(*SEND, MELANGE_DISCORD_WEBHOOK=discord.url)
    assert (ran.code, len(discord.messages)) == (0, 1)
    assert f"⚠ Plugin pager {told}" in ran.err
    assert "✓ Discord notification sent" in ran.out
    assert SECRET not in ran.err


def test_doctor_names_a_broken_plugin_and_its_distribution(local, install):
    install("import no_such_module")
    ran = local.cli("atlas", "doctor")
    assert (ran.code, ran.out.count("Plugin pager")) == (0, 1)
    assert "Upgrade or uninstall melange-pager 1.0." in ran.out


def test_a_plugin_that_hangs_is_waited_for_once(local, discord):
    released, heard = threading.Event(), []

    class Pager:
        @hookimpl
        def melange_notify(self, event):
            heard.append(event.thread.id)
            released.wait()

    # Or the time that aiohttp takes to import would count against Discord's own limit.
    import_module("melange.http.session")
    threads = [local.send("One").id, local.send("Two").id]
    environ = {"MELANGE_DISCORD_WEBHOOK": discord.url, "MELANGE_PLUGIN_TIMEOUT": "1.5"}
    client = local.open("beacon", [Pager()], **environ)
    receipt = client.apply(client.accept(threads), approve=approve_all)
    released.set()
    assert (receipt.ok, heard, len(discord.messages)) == (True, threads[:1], 1)
    assert client.warnings == ["Plugin pager gave no answer in 1.5 s"]
    client.deliver()
    assert heard == threads


def heard_by(local, plugin):
    client = local.open("atlas", [plugin])
    plan = client.send("beacon", "Export stops", impact="important")
    return client.apply(plan, approve=approve_all).notifications, client.warnings


def test_an_async_hook_is_awaited(local):
    class Pager:
        @hookimpl
        async def melange_notify(self, event):
            await asyncio.sleep(0)
            return Delivery("sent", event.kind)

    assert heard_by(local, Pager()) == ((("pager", "acme/atlas#1", "sent", "sent"),), [])


async def remarks():
    yield "Seen"


@pytest.mark.parametrize(
    "give", [lambda: {"Seen"}, lambda: map(str, ["Seen"]), lambda: "Seen", remarks]
)
def test_a_hook_may_give_its_items_in_any_form(local, give):
    class Pager:
        @hookimpl
        def melange_notes(self):
            return give()

    assert local.open("atlas", [Pager()]).notes(local.send()) == ["Seen"]


def wrap():
    return (yield)


@pytest.mark.parametrize(
    ("name", "hooks", "told"),
    [
        ("Pager", {"melange_notfy": hookimpl(lambda: None)}, "Did you mean melange_notify?"),
        ("Pager", {"melange_notify": hookimpl(wrapper=True)(wrap)}, "as a wrapper"),
        ("Pager", {"melange_notify": lambda: None}, "not marked with @melange.hookimpl"),
        ("Pager", {"melange_notify": hookimpl(lambda: True)}, "returned bool"),
        ("Discord", {}, "displaces the installed plugin"),
    ],
)
def test_a_plugin_that_would_do_nothing_in_silence_is_warned_of(local, name, hooks, told):
    plugin = type(name, (), {key: staticmethod(hook) for key, hook in hooks.items()})()
    notifications, (warning,) = heard_by(local, plugin)
    assert (notifications, told in warning) == ((), True)


def test_the_hooks_annotations_can_be_read():
    members = [*vars(Hooks).values(), *vars(PluginContext).values()]
    functions = [getattr(member, "fget", member) for member in members]
    assert all(get_type_hints(each) for each in functions if isfunction(each))
