"""Teams that set themselves up with `init`, each person with a login, on either kind of forge."""

from tests.org import run_cli

CONFIG = ".loa.config.yaml"


class Company:
    def __init__(self, org):
        self.org, self.standin = org, org.hub

    def repository(self, repo, **roles):
        """Make it, with a role for each login, and give a clone of it."""
        if self.standin:
            self.standin.add_repo(repo, {login: role.upper() for login, role in roles.items()})
        else:
            self.org.add_repo(repo, private=True, auto_init=True)
        for login, role in roles.items():
            self.grant(repo, login, role)
        return self.clone(repo)

    def grant(self, repo, login, role):
        if self.standin:
            self.standin.repos[repo].roles[login] = role.upper()
            return
        self.org.server.token(login)
        code = "write" if role == "write" else "read"
        units = {"repo.code": code, "repo.issues": "read" if role == "read" else "write"}
        made = {"name": f"{repo.partition('/')[2]}-{login}-{role}", "units_map": units}
        team = self.org.call("POST", "/orgs/acme/teams", made)["id"]
        self.org.call("PUT", f"/teams/{team}/repos/{repo}")
        self.org.call("PUT", f"/teams/{team}/members/{login}")

    def clone(self, repo, **remotes):
        folder = self.org.root / "clones" / repo
        (folder / ".git").mkdir(parents=True)
        remotes = {"origin": repo, **remotes}
        lines = (f'[remote "{n}"]\n\turl = git@git.example:{r}.git\n' for n, r in remotes.items())
        (folder / ".git/config").write_text("".join(lines))
        return folder

    def push(self, folder):
        repo = folder.relative_to(self.org.root / "clones").as_posix()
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
