"""A receiver who may only read, where threads are not simply in the sender's own repository."""

from tests.places.test_owners import add_sdk
from tests.setup.company import Company
from tests.setup.test_hub import on_a_hub


def test_under_another_owner_and_across_a_rename(org):
    folder, admin = add_sdk(org, tomas="read"), Company(org)
    id = admin.send("gus", folder, "beacon")
    assert org.do("beacon", "accept", id).thread.status == "accepted"
    admin.rename("globex/sdk", "globex/kit")
    assert org.do("beacon", "resolve", id).thread.status == "resolved"
    assert admin.thread("gus", folder, id)["status"] == "resolved"
    admin.run("gus", folder, "verify", id, "--yes")
    (thread,) = org.open("beacon").everything(sync=True)
    assert (thread.id, thread.status, thread.warnings) == ("globex/kit#1", "verified", ())


def test_on_a_hub(org, admin):
    teams = on_a_hub(admin)
    id = admin.send("ivo", teams.comet, "dune")
    comment_as(org, "eli", id, "/decline No")
    comment_as(org, "dana", id, "/accept")
    assert admin.thread("ivo", teams.comet, id)["status"] == "accepted"
    admin.run("lena", teams.hub, "reconcile", "--yes")
    assert "status:accepted" in org.open("atlas").thread(id).issue.labels


def comment_as(org, login, id, text):
    ref = org.open("atlas").thread(id).ref
    if org.hub:
        org.hub.repos[ref.repo].issue_map[ref.number].comment(login, text)
    else:
        org.comment(ref, text, by=login)
