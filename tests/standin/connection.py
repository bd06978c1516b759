"""How GitHub gives times and lists."""

from datetime import UTC
from functools import cached_property
from types import SimpleNamespace

from .executor import Problem


def stamp(time):
    return time.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Connection:
    """A page. A cursor is an item's place in the order, as on GitHub, and not an offset."""

    def __init__(self, items, key=lambda item: f"{item.serial:09}", reverse=False, **page):
        self.totalCount = len(items)
        self._items, self._key, self._reverse, self._page = items, key, reverse, page

    @cached_property
    def _cut(self):
        first, last = self._page.get("first"), self._page.get("last")
        if not 1 <= (first or last or 0) <= 100:
            raise Problem("EXCESSIVE_PAGINATION", "A page holds 1 to 100 records.")
        items = sorted(self._items, key=self._key, reverse=self._reverse)
        if after := self._page.get("after"):
            items = [i for i in items if self._key(i) != after]
            items = [i for i in items if (self._key(i) > after) != self._reverse]
        if before := self._page.get("before"):
            items = [i for i in items if self._key(i) < before]
        return (items[:first] if first else items[-last:]), len(items) > (first or last)

    def nodes(self, viewer):
        return self._cut[0]

    def edges(self, viewer):
        return self._cut[0]

    def pageInfo(self, viewer):
        page, more = self._cut
        return SimpleNamespace(
            hasNextPage=more and "first" in self._page,
            hasPreviousPage=more and "last" in self._page,
            startCursor=self._key(page[0]) if page else None,
            endCursor=self._key(page[-1]) if page else None,
        )
