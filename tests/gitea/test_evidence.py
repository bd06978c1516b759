"""A permalink is written in GitHub's form, which Gitea must take too."""

from urllib.request import urlopen


def test_gitea_follows_a_link_in_githubs_form(gitea):
    commit = gitea.commit("acme/atlas", {"src/my export.py": "rows = 500\n"})
    with urlopen(f"{gitea.url}/acme/atlas/blob/{commit}/src/my%20export.py") as page:
        assert page.url.endswith(f"/src/commit/{commit}/src/my%20export.py")
