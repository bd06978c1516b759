"""Text that a model reads and a person does not see."""

from __future__ import annotations

import re

from .markdown import outside_code

#: Unicode's default-ignorable characters, and the few others that are drawn as nothing.
INVISIBLE = (
    r"\xad\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200d\u2060-\u206f\u2800\u3164"
    r"\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffc\U00013430-\U0001343f\U0001bca0-\U0001bca3"
    r"\U0001d159\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)

_PICTURE = (
    r"[\xa9\xae\u203c\u2049\u2122\u2139\u2194-\u21aa\u231a-\u23ff\u24c2\u25aa-\u27bf\u2934\u2935"
    r"\u2b05-\u2b55\u3030\u303d\u3297\u3299\U0001f000-\U0001faff]"
)
# Arabic and its neighbours, the scripts of India, Tibetan, Burmese, Khmer and Mongolian.
_JOINING = r"[\u0620-\u0dff\u0f00-\u109f\u1780-\u17b3\u17b6-\u17ff\u1820-\u18af]"
# Thai, Lao, Burmese and Khmer, which put no visible space between words.
_UNSPACED = r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17b3\u17b6-\u17ff]"
_HAN = r"[\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af]"
_BRAILLE = r"[\u2801-\u28ff]"
_NATIONS = "|".join(
    "".join(chr(0xE0000 + ord(letter)) for letter in nation)
    for nation in ("gbeng", "gbsct", "gbwls")
)

#: Where those characters shape what is seen. Each use is so short that it can carry no message.
SHAPING = "|".join(
    (
        rf"(?<={_PICTURE})\ufe0f?\u200d(?={_PICTURE})",
        rf"(?<={_PICTURE})[\ufe0e\ufe0f]",
        r"(?<=[0-9#*])\ufe0f(?=\u20e3)",
        rf"(?<=\U0001f3f4)(?:{_NATIONS})\U000e007f",
        rf"(?<={_JOINING})[\u200c\u200d]|[\u200c\u200d](?={_JOINING})",
        rf"(?<={_UNSPACED})\u200b",
        rf"(?<={_HAN})[\ufe00-\ufe02\U000e0100-\U000e011f]",
        r"(?<=[\u1000-\u109f\u2200-\u22ff])\ufe00",
        r"(?<=[\u1820-\u18af])(?:[\u180b-\u180d\u180f]\u180e?|\u180e)",
        rf"(?<={_BRAILLE})\u2800|\u2800(?={_BRAILLE})",
    )
)

_SENTENCE = r"""(?:[^\s"'\]]{1,99} ){5}"""
_UNRENDERED = (
    r"<!--|<\?|<!\[CDATA\[",
    # A link's definition with a title, or one that only holds a remark.
    r"""^ {0,3}\[[^\]^\n]{1,999}\]: {0,9}(?:#(?!\w)|<>|\S{1,999} {1,9}["'(])""",
    # A sentence as an image's description, a link's title or a tag's attribute.
    rf"""(?:!\[|\]\([^\s\]]{{0,999}} ["']|<\w[^<>]{{0,200}}=["']){_SENTENCE}""",
)


def hides_text(text: str) -> bool:
    """Whether this Markdown holds words that a forge's page leaves out, such as a comment."""
    return bool(re.search("|".join(_UNRENDERED), outside_code(text), re.MULTILINE))
