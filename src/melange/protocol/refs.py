"""References to issues and pull requests."""

from __future__ import annotations

import re

from attrs import field, frozen

# Never `.` or `..`, which would climb out of a URL's path.
NAME = r"(?!\.\.?(?![\w.-]))[A-Za-z0-9_.-]{1,100}"
LOGIN = r"[A-Za-z0-9][A-Za-z0-9._-]{0,49}(?<!\.)(?:\[bot\])?"
# Nine digits fit the 32-bit integer that forges take.
NUMBER = r"[1-9][0-9]{0,8}"

_SHORT = rf"(?:({NAME})/)?({NAME})#({NUMBER})"
_URL = rf"[^\s#?]+?/({NAME})/({NAME})/(?:issues|pulls?)/({NUMBER})(?:[/?#]\S*)?"


@frozen(order=True)
class Ref:
    """An issue or pull request. Repositories compare without regard to case."""

    #: The repository, as `owner/name`.
    repo: str = field(eq=str.lower, order=str.lower)
    #: Its number there.
    number: int

    @classmethod
    def parse(cls, text: str, owner: str = "") -> Ref | None:
        """Read `owner/repo#N`, a URL, or `repo#N` within `owner`. Anything else is None."""
        text = text.strip()
        match = re.fullmatch(_SHORT, text) or re.fullmatch(_URL, text)
        if not match or not (match[1] or owner):
            return None
        return cls(f"{match[1] or owner}/{match[2]}", int(match[3]))

    @property
    def owner(self) -> str:
        """The organisation or user that owns the repository."""
        return owner_of(self.repo)

    @property
    def short(self) -> str:
        """`repo#N`, as lists show it."""
        return f"{self.repo.partition('/')[2]}#{self.number}"

    def __str__(self) -> str:
        return f"{self.repo}#{self.number}"


def owner_of(repo: str) -> str:
    return repo.partition("/")[0]


def is_url(reference: str) -> bool:
    """Whether a text that `Ref.parse` reads also says which forge it means."""
    return not re.fullmatch(_SHORT, reference.strip())


def host_of(address: str) -> str:
    """The host and port, spelt alike in a forge's name, its pages' URLs and its API's."""
    authority = re.split(r"[/\\?#]", re.sub(r"^\W?[a-z]+://", "", address.strip().lower()))[0]
    return re.sub(r"^(?:www|api)\.|:(?:80|443)$", "", authority.rpartition("@")[2])


def bare_number(text: str) -> int | None:
    """The number in `7` or `#7`."""
    match = re.fullmatch(rf"#?({NUMBER})", text.strip())
    return int(match[1]) if match else None


def same_login(one: str, other: str) -> bool:
    """GitHub names an app `name[bot]` as a viewer, but `name` as an author."""
    return one.lower().removesuffix("[bot]") == other.lower().removesuffix("[bot]")
