"""The own words of a reply that came by e-mail, without the earlier mail and the signature.

Whatever may be earlier mail is taken for it. A mistake that way only withholds some words' power
to act. The other way, it would let old words resolve a thread in the name of whoever replied.

The shape of what mail programs add is the same in every language, so the rules go by shape
where they can. Every pattern is bounded, and the time is linear in the text.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from .markdown import normalise
from .marker import split_marker

_ADDRESS = r"[\w*]@[\w*][\w*-]{0,60}\.[\w*]"
_YEAR = r"(?<![#\d])20\d\d(?!\d)|\d[./]\d\d?[./]\d\d"
_TIME = r"\d[:.h]\d\d(?!\d)"
_QUOTE = r"\w{0,12}>|&gt;|\|"

# "On Monday, Bo <bo@example.org> wrote:", perhaps with the earlier mail on the same line.
_WROTE = (
    r"(?:\b(?:wrote|writes|said|schrieb|a écrit|escribió|escreveu|ha scritto|schreef|skrev"
    r"|kirjoitti|napisał|napsal|írta|menulis|написал|писал|пишет|έγραψε|đã viết|작성)"
    r"|写道|寫道|書きました)"
)
_COLON = "[:\N{FULLWIDTH COLON}]"
_WORDS_BEFORE_ON = r"(.*?[.!?]) ?On (?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|\w{3,9} \d|\d)"

# "From: Bo", "Sent: Monday", and so on.
_FIELD = rf"(\w[\w\u0900-\u0eff -]{{0,19}}?) ?{_COLON}"
_FROM = (
    r"from|von|de|da|van|fra|från|od|lähettäjä|feladó|kimden|от|від|发件人|寄件者|差出人|보낸 사람"
    r"|מאת|من|จาก|प्रेषक|από|từ|dari"
)
_FIELDS_ON_ONE_LINE = r"From: .{1,200}?(?:Sent|Date): "

# "-----Original Message-----" in any language, and Outlook's bare rule.
_DASH = r"[-=\u2010-\u2015]"
_BANNER = rf"(?<!{_DASH}){_DASH}{{3,40}} ?[^\W\d][^\n]{{2,200}}?{_DASH}{{3}}"
_ORIGINAL = (
    rf"(?:^\W{{0,40}}|{_DASH}{{3}} ?)(?:Original|Forwarded) [Mm]essage"
    rf"(?:\W{{0,40}}$| ?{_DASH}{{3}})"
)
_RULE = (
    rf"_{{10}}|<blockquote|<div[^>]{{0,80}}quote|Begin forwarded message|{_ORIGINAL}"
    r"|^.{0,40}reply above this line"
)
# GroupWise's attribution looks like a quote, and the earlier mail below it does not.
_BETWEEN_ARROWS = r">>> .{1,200} >>>$"

_SIGNATURE = (
    r"(?:--|__|[\N{EM DASH}\N{EN DASH}]|(?:(?:best|kind|warm) )?regards|sincerely|cordialement"
    r"|(?:mit freundlichen|viele|beste) grüßen?|met vriendelijke groet|saludos|atenciosamente),?"
)
_PHONE = (
    r"(?:sent (?:from|via|with)|get outlook for|von meinem|envoyé de|enviado d(?:esde|e|o)"
    r"|inviato da|verzonden vanaf|skickat från|отправлено с|发自我的).{0,40}?"  # noqa: RUF001
    r"(?:phone|pad|android|ios|galaxy|mail|outlook|mobile|blackberry).{0,60}"
)
_FOOTER = (
    r"Reply to this email directly|You are receiving this because|View it on Gitea"
    r"|Message ID: <"
)

#: Mail programs wrap lines at about this width, and some leave the rest of a quote without `>`.
_WRAPPED_AT = 70
#: An attribution may be wrapped over this many lines, and a header block shows itself in as many.
_ATTRIBUTION_LINES, _HEADER_LINES = 3, 6
#: Nobody types more lines than this into a reply, so the rest is not looked at.
_MOST_LINES = 1000


def own_words(text: str) -> str:
    """What the writer of an e-mail typed: above, below or between quotes of the earlier mail."""
    lines = _lines(text)
    plain = _plain(lines)
    own: dict[int, str] = {}
    first_quote, wrapped = len(lines), False
    for at, line in enumerate(plain):
        if re.match(_BETWEEN_ARROWS, line):
            break
        if re.match(_QUOTE, line):
            first_quote = min(first_quote, at)
            wrapped = _runs_on(line, plain[at + 1 : at + 2])
        elif line and wrapped:
            continue
        elif re.search(_FOOTER, line):
            # A notification ends here, unquoted. It may start anywhere since the first quote.
            return _joined(own, before=first_quote if first_quote < at else 0)
        elif (start := _attribution(plain, at)) is not None:
            glued = re.match(_WORDS_BEFORE_ON, plain[start])
            own |= dict.fromkeys(range(start, at + 1), "") | {start: glued[1] if glued else ""}
            if not _only_introduces_a_quote(plain, at):
                break
        elif mark := re.search(f"{_BANNER}|{_RULE}|{_FIELDS_ON_ONE_LINE}", line):
            own[at] = re.sub(_PHONE, "", line[: mark.start()], flags=re.IGNORECASE)
            break
        elif _starts_headers(plain, at) or _is_signature(plain, at):
            break
        else:
            wrapped = False
            own[at] = "" if re.fullmatch(_PHONE, line, re.IGNORECASE) else lines[at]
    return _joined(own, before=len(lines))


def looks_like_mail(text: str) -> bool:
    """Whether a text holds earlier mail, for a forge that does not say how a comment came.

    Quotes, rules and signatures are not enough, since people type those in a browser too. What
    Melange posted is no mail, whatever it quotes.
    """
    if split_marker(text)[1]:
        return False
    plain = _plain(_lines(text))
    return any(
        re.search(f"{_FOOTER}|{_FIELDS_ON_ONE_LINE}|{_ORIGINAL}|^{_BETWEEN_ARROWS}", line)
        or _starts_headers(plain, at)
        or (
            _attribution(plain, at) is not None
            and all(_has(sign, _ending_at(plain, at)) for sign in (_YEAR, f"{_ADDRESS}|{_WROTE}"))
        )
        for at, line in enumerate(plain)
    )


def _lines(text: str) -> list[str]:
    return normalise(text).split("\n")[:_MOST_LINES]


def _plain(lines: Sequence[str]) -> list[str]:
    """Without the odd spaces, direction marks and bold type that mail programs put in."""
    unseen = r"[\ufeff\u200b-\u200f\u202a-\u202e]|(?<![*@.])\*{1,2}(?![*@])"
    return [" ".join(re.sub(unseen, "", line).replace("&nbsp;", " ").split()) for line in lines]


def _runs_on(quoted: str, following: Sequence[str]) -> bool:
    """Whether the next line's first word would not have fitted on this one."""
    return any(len(quoted) + len(line.partition(" ")[0]) >= _WRAPPED_AT for line in following)


def _attribution(plain: Sequence[str], at: int) -> int | None:
    """The first line of the "On Monday, Bo wrote:" that ends on this line, if one does."""
    line, window = plain[at], _ending_at(plain, at)
    dated, addressed = _has(_YEAR, window), _has(_ADDRESS, window)
    if re.search(f"{_COLON}$", line):
        found = (dated and (addressed or _has(_TIME, window))) or _has(
            f"{_WROTE} ?.$|@.{{1,80}}>", [line]
        )
    else:
        found = (dated or addressed) and _has(f"{_WROTE}(?:$|.{{0,120}}?{_COLON}(?!\\d))", [line])
    if not found:
        return None
    # It starts with its date, or else with its address.
    starts = _YEAR if dated else _ADDRESS
    return at - next((up for up, each in enumerate(reversed(window)) if _has(starts, [each])), 0)


def _ending_at(plain: Sequence[str], at: int) -> list[str]:
    """This line, and those just before it in its paragraph."""
    return (
        "\n".join(plain[max(0, at + 1 - _ATTRIBUTION_LINES) : at + 1]).split("\n\n")[-1].split("\n")
    )


def _only_introduces_a_quote(plain: Sequence[str], at: int) -> bool:
    """Otherwise nothing marks where the earlier mail ends."""
    following = next(filter(None, plain[at + 1 : at + 1 + _HEADER_LINES]), "")
    ends = re.search(f"(?:{_WROTE}|{_COLON})$", plain[at])
    return bool(ends and re.match(_QUOTE, following))


def _starts_headers(plain: Sequence[str], at: int) -> bool:
    if not (first := re.match(_FIELD, plain[at])):
        return False
    block = plain[at : at + _HEADER_LINES]
    fields = [line for line in block if re.match(_FIELD + "(?!//)", line)]
    if re.fullmatch(_FROM, first[1], re.IGNORECASE):
        return len(fields) > 1 or _has(_ADDRESS, block[:1])
    # In another language, or in another order.
    if re.fullmatch("Sent|Date|To|Subject", first[1]) and _has(
        "^From:|^Subject: R[Ee]:", fields[1:]
    ):
        return True
    return len(fields) > 2 and _has(_YEAR, fields[:2]) and _has(f"{_ADDRESS}|R[Ee]:", fields)


def _is_signature(plain: Sequence[str], at: int) -> bool:
    """A notification's footer starts like one."""
    footer_follows = _has(_FOOTER, plain[at + 1 : at + 3])
    return bool(re.fullmatch(_SIGNATURE, plain[at], re.IGNORECASE)) and not footer_follows


def _has(pattern: str, lines: Sequence[str]) -> bool:
    return any(re.search(pattern, line) for line in lines)


def _joined(own: dict[int, str], before: int) -> str:
    kept = "\n".join(own.get(at, "") for at in range(before))
    return re.sub(r"\n{3,}", "\n\n", kept).strip()
