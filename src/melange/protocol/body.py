"""A thread's body: written in one dialect, read in all of them."""

from __future__ import annotations

from collections.abc import Mapping

from attrs import frozen

from .markdown import Fences, normalise
from .marker import split_edited_marker
from .wording import without_preamble

#: The written headings, in the order that existing notify workflows expect.
HEADINGS = {
    "to": "To (Receiving Construct)",
    "from": "From (Your Construct + Operator)",
    "intent": "Intent",
    "impact": "Impact",
    "experience": "What are you experiencing?",
    "evidence": "Evidence",
    "request": "What would help?",
    "reasoning": "Why this impact level?",
}
#: The names of a thread's four texts, in the order of its body.
TEXT_FIELDS = ("experience", "evidence", "request", "reasoning")
#: What people put round a name.
DECORATION = " @`*"

_FIELD_UNDER = {heading.lower(): name for name, heading in HEADINGS.items()} | {
    "from (your github username)": "operator",
    "from (your construct)": "construct",
    "experience": "experience",
    "request": "request",
    "impact reasoning": "reasoning",
}
_HEADING_STARTS = tuple(f"{' ' * indent}###{gap}" for indent in range(4) for gap in " \t")
_EMPTY = "_No response_"
_METADATA = "<!-- melange-metadata"
_FENCE_ADDED = "<!-- melange: the fence above was added -->"


@frozen
class Body:
    """An issue's body, taken apart."""

    #: By key: `to`, `from`, `intent`, `impact`, the four texts, and a web form's `operator` and
    #: `construct`.
    fields: Mapping[str, str]
    #: The lines of a closing `melange-metadata` block.
    metadata: Mapping[str, str]
    #: Text that belongs to no field: all of it, where there are no headings.
    extra: str

    def __getitem__(self, name: str) -> str:
        return self.fields.get(name, "")


def write_body(fields: Mapping[str, str]) -> str:
    """A body from which `read_body` gives these fields back, whatever their text."""
    return "\n\n".join(
        f"### {heading}\n\n{_escape(normalise(fields.get(name, ''))) or _EMPTY}"
        for name, heading in HEADINGS.items()
    )


def read_body(text: str) -> Body:
    """Read any body. This never fails, and drops no visible text."""
    text, metadata = _split_metadata(split_edited_marker(text.removeprefix("\ufeff"))[0])
    text = without_preamble(text)
    extra: list[str] = []
    sections: dict[str, list[str]] = {}
    current, fences, after_code = extra, Fences(), False
    for line in text.split("\n"):
        if (is_code := fences.is_code(line)) or not line:
            current.append(line)
        elif after_code and line == _FENCE_ADDED:
            current.pop()
        elif (name := _field_started_by(line)) and name not in sections:
            current = sections[name] = []
        else:
            current.append(_unescape(line))
        after_code = is_code

    fields = {}
    for name, lines in sections.items():
        value = "\n".join(lines).strip()
        if name not in TEXT_FIELDS:
            value, _, rest = value.partition("\n")
            # An empty dropdown is rendered as `None`.
            value = "" if value.strip() == "None" else value.strip()
            extra += ["", rest] if rest else []
        fields[name] = _restore(value)
    return Body(fields, metadata, "\n".join(extra).strip())


def name_in(typed: str) -> str:
    """A construct's name as people type it: `@Beacon`, `tomas@beacon`, `beacon — the API`."""
    first_word = next(iter(typed.lower().split()), "")
    return first_word.rpartition("@")[2].strip(f"{DECORATION}.,")


def _field_started_by(line: str) -> str | None:
    if not line.startswith(_HEADING_STARTS):
        return None
    return _FIELD_UNDER.get(" ".join(line.lower().split()[1:]))


def _needs_escape(line: str) -> bool:
    """A heading would start a field, and an HTML comment could hide the ones after it."""
    bare = line.lstrip().lstrip("\\")
    return bare.startswith("<!--") or _field_started_by(bare) is not None


def _escape(value: str) -> str:
    if value.lstrip("\\") == _EMPTY:
        return "\\" + value
    fences, lines = Fences(), []
    for line in value.split("\n"):
        bare = line.lstrip()
        escaped = not fences.is_code(line) and _needs_escape(line)
        lines.append(f"{line.removesuffix(bare)}\\{bare}" if escaped else line)
    if fences.closer:
        lines += [fences.closer, _FENCE_ADDED]
    return "\n".join(lines)


def _unescape(line: str) -> str:
    escaped = line.lstrip().startswith("\\") and _needs_escape(line)
    return line.replace("\\", "", 1) if escaped else line


def _restore(value: str) -> str:
    if value.lstrip("\\") == _EMPTY:
        return "" if value == _EMPTY else value[1:]
    return value


def _split_metadata(text: str) -> tuple[str, dict[str, str]]:
    before, found, block = text.rpartition(_METADATA)
    starts_a_line = found and not before.rpartition("\n")[2].strip()
    if not starts_a_line or block.find("-->") != len(block) - len("-->"):
        return text, {}
    pairs = [line.partition(":") for line in block.removesuffix("-->").split("\n") if line.strip()]
    if not all(colon for _, colon, _ in pairs):
        # Not a block, but its first line quoted in a field.
        return text, {}
    return before.strip(), {key.strip(): value.strip() for key, _, value in pairs}
