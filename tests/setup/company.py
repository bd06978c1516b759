"""Teams that set themselves up with `init`, each person with a login, on either kind of forge."""

from functools import reduce

import yaml

from tests.org import run_cli

CONFIG = ".loa.config.yaml"


class Company:
    def __init__(self, org):
        self.org, self.standin = org, org.hub

    def repository(self, repo, **roles):
        """Make it, with a role for each login, and give a clone of it."""
        self.create(repo, **roles)
        return self.clone(repo)

    def create(self, repo, **roles):
        if self.standin:
            self.standin.add_repo(repo, {login: role.upper() for login, role in roles.items()})
        else:
            self._add_owner(repo)
            self.org.add_repo(repo, private=True, auto_init=True)
        for login, role in roles.items():
            self.grant(repo, login, role)

    def grant(self, repo, login, role):
        if self.standin:
            self.standin.repos[repo].roles[login] = role.upper()
            return
        self.org.server.token(login)
        code = "write" if role == "write" else "read"
        units = {"repo.code": code, "repo.issues": "read" if role == "read" else "write"}
        made = {"name": f"{repo.partition('/')[2]}-{login}-{role}", "units_map": units}
        team = self.org.call("POST", f"/orgs/{repo.partition('/')[0]}/teams", made)["id"]
        self.org.call("PUT", f"/teams/{team}/repos/{repo}")
        self.org.call("PUT", f"/teams/{team}/members/{login}")

    def rename(self, old, new):
        """Rename a repository or an owner, or transfer a repository."""
        owner, _, name = new.partition("/")
        if self.standin:
            (self.standin.rename if name else self.standin.rename_owner)(old, new)
        elif not name:
            self.org.call("POST", f"/orgs/{old}/rename", {"new_name": new})
        elif old.startswith(f"{owner}/"):
            self.org.call("PATCH", f"/repos/{old}", {"name": name})
        else:
            self._add_owner(new)
            self.org.call("POST", f"/repos/{old}/transfer", {"new_owner": owner})

    def rename_login(self, old, new):
        if self.standin:
            self.standin.rename_login(old, new)
        else:
            self.org.call("POST", f"/admin/users/{old}/rename", {"new_username": new})

    def rename_label(self, repo, old, new):
        if self.standin:
            self.standin.repos[repo].rename_label(old, new)
            return
        labels = self.org.call("GET", f"/repos/{repo}/labels?limit=50")
        (id,) = (label["id"] for label in labels if label["name"] == old)
        self.org.call("PATCH", f"/repos/{repo}/labels/{id}", {"name": new})

    def archive(self, repo, archived=True):
        if self.standin:
            self.standin.repos[repo].isArchived = archived
        else:
            self.org.call("PATCH", f"/repos/{repo}", {"archived": archived})

    def delete(self, repo):
        if self.standin:
            self.standin.delete(repo)
        else:
            self.org.call("DELETE", f"/repos/{repo}")

    def _add_owner(self, repo):
        owner = repo.partition("/")[0]
        if self.org.server.attempt("GET", f"/orgs/{owner}")[0] == 404:
            self.org.call("POST", "/orgs", {"username": owner})

    def clone(self, repo, **remotes):
        folder = self.org.root / "clones" / repo
        (folder / ".git").mkdir(parents=True)
        remotes = {"origin": repo, **remotes}
        lines = (f'[remote "{n}"]\n\turl = git@git.example:{r}.git\n' for n, r in remotes.items())
        (folder / ".git/config").write_text("".join(lines))
        return folder

    def push(self, folder, repo=None):
        repo = repo or folder.relative_to(self.org.root / "clones").as_posix()
        files = {p.relative_to(folder).as_posix(): p.read_text() for p in folder.rglob(CONFIG)}
        if self.standin:
            self.standin.repos[repo].files.update(files)
        else:
            self.org.commit(repo, files)

    def environ(self, login, **more):
        signed_in = self.standin.environ(login) if self.standin else self.org.signed_in(login)
        home = {"MELANGE_HOME": str(self.org.root / "homes" / login)}
        return self.org.environ("atlas", **signed_in | home | more)

    def run(self, login, folder, *arguments, code=0, **environ):
        folder.mkdir(parents=True, exist_ok=True)
        ran = run_cli(folder, self.environ(login, **environ), arguments)
        assert ran.code == code, ran.out + ran.err
        return ran

    def init(self, login, folder, *flags):
        return self.run(login, folder, "init", "--yes", *flags)

    def send(self, login, folder, to, **options):
        words = ("send", to, f"For {to}", "--impact", "important", "--yes", "--json")
        return self.run(login, folder, *words, **options).json["threads"][0]["id"]

    def thread(self, login, folder, id):
        return self.run(login, folder, "show", id, "--json").json["thread"]

    def inbox(self, login, folder):
        return self.run(login, folder, "inbox", "--json").json["threads"]

    def findings(self, login, folder):
        """`doctor`'s lines, by level, without those on Discord and the workflows."""
        found = {"ok": [], "warning": [], "error": []}
        for each in run_cli(folder, self.environ(login), ["doctor", "--json"]).json["findings"]:
            if "Discord" not in each["message"] and ".yml" not in each["message"]:
                found[each["level"]].append(each["message"])
        return found


def configure(folder, **settings):
    """Change a project's file. `construct__repo` is the key `construct.repo`; None deletes one."""
    content = yaml.safe_load((folder / CONFIG).read_text())
    for key, value in settings.items():
        *path, last = key.split("__")
        section = reduce(lambda outer, name: outer.setdefault(name, {}), path, content)
        if value is None:
            del section[last]
        else:
            section[last] = value
    (folder / CONFIG).write_text(yaml.safe_dump(content))
