"""Someone who uses Gitea only in a browser: they sign in, and submit the forms on its pages."""

import json
from html.parser import HTMLParser
from urllib.parse import quote, urlencode, urlsplit
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from melange.protocol import Ref
from tests.gitea.process import PASSWORD

FORM = ".gitea/ISSUE_TEMPLATE/melange.yml"


class Browser:
    """`Browser(gitea, "nadia")` has whatever rights that login was given, as by `gitea.join`."""

    def __init__(self, gitea, login):
        gitea.server.token(login)
        self._url = gitea.server.url
        self._opener = build_opener(ProxyHandler({}), HTTPCookieProcessor())
        self._submit(self._form("/user/login", "/user/login"), user_name=login, password=PASSWORD)

    def open_thread(self, repo, title, **answers):
        """Fill in the repository's form, which must be committed. Gives the new issue's `Ref`.

        Answers go by their fields' ids, such as `to`. A dropdown takes the start of an option.
        """
        link = f"/{repo}/issues/new?template={quote(FORM, safe='')}"
        assert link.lower() in self._get(f"/{repo}/issues/new/choose").lower(), "No form is offered"
        form = self._form(link, "/issues/new")
        typed = {"title": form.values["title"] + title}
        for field, text in ({"intent": "request", "impact": "important"} | answers).items():
            name = f"form-field-{field}"
            options = form.options.get(name, {text: text})
            (typed[name],) = (value for shown, value in options.items() if shown.startswith(text))
        landed = json.loads(self._submit(form, **typed))["redirect"]
        return Ref(repo, int(landed.rpartition("/")[2]))

    def comment(self, ref, text):
        self._reply(ref, text)

    def close(self, ref, text=""):
        self._reply(ref, text, "close")

    def reopen(self, ref, text=""):
        self._reply(ref, text, "reopen")

    def _reply(self, ref, text, button=None):
        form = self._form(f"/{ref.repo}/issues/{ref.number}", f"/issues/{ref.number}/comments")
        if button:
            assert ("status", button) in form.buttons, f"The page has no button to {button} it"
            form.values["status"] = button
        self._submit(form, content=text)

    def _form(self, page, action):
        form = _Form(page, action)
        form.feed(self._get(page))
        assert form.action, f"{page} has no such form"
        return form

    def _get(self, path, body=None):
        with self._opener.open(self._url + path, body, timeout=120) as response:
            return response.read().decode()

    def _submit(self, form, **typed):
        assert typed.keys() <= form.values.keys(), f"The form has only {list(form.values)}"
        sent = {name: text.replace("\n", "\r\n") for name, text in (form.values | typed).items()}
        return self._get(form.action, urlencode(sent).encode())


class _Form(HTMLParser):
    """The form of a page whose action ends so, with the values that it would send untouched."""

    def __init__(self, page, ending):
        super().__init__()
        self._page, self._ending = page, ending
        self.action, self.values, self.options, self.buttons = None, {}, {}, set()
        self._inside, self._field, self._option = False, None, None

    def handle_starttag(self, tag, attrs):
        given = dict(attrs)
        if tag == "form":
            action = given.get("action") or self._page
            self._inside = urlsplit(action).path.endswith(self._ending)
            self.action = action if self._inside else self.action
        elif not self._inside or "disabled" in given:
            return
        elif tag == "button":
            self.buttons.add((given.get("name"), given.get("value")))
        elif tag in ("input", "textarea") and "name" in given:
            if given.get("type") != "checkbox" or "checked" in given:
                self._field = given["name"]
                self.values[self._field] = given.get("value") or ""
        elif given.get("class") == "item":
            self._option = given.get("data-value")

    def handle_data(self, data):
        if self._option is not None:
            self.options.setdefault(self._field, {})[data.strip()] = self._option
            self._option = None

    def handle_endtag(self, tag):
        self._inside &= tag != "form"
