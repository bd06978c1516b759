"""Every phrase that Melange understands. The first that fits the whole sentence wins.

In a pattern, a space is any run of white space, and `'` is an apostrophe of any shape, or none.
Named groups fill the wish: `title`, `refs`, `text`, `words`, `to`, `impact` and `action`.
A question may quote any group. Only `text` keeps a closing full stop or "please": it is posted.
"""

from __future__ import annotations

from typing import NamedTuple

from ..protocol import Action
from .wish import Kind, Wish


class Phrase(NamedTuple):
    pattern: str
    means: Wish


def _read(kind: Kind, things: str, *questions: str) -> Phrase:
    asked = "|".join((rf"(?:{_LOOK} )?{_ALL}(?:{things})", *questions))
    lead = r"(?:(?:show|tell)(?: me)? |(?:find out|check|see) )?"
    return Phrase(rf"{lead}(?:{asked})(?: (?:right )?now| today)?", Wish(kind))


def _steer(kind: Kind, pattern: str) -> Phrase:
    return Phrase(rf"(?:{pattern})(?:,? thank(?:s| you))?", Wish(kind))


def _ask(pattern: str, question: str) -> Phrase:
    return Phrase(pattern, Wish("unsure", text=question))


#: Ignored before and after any phrase.
OPENING = (
    r"(?:(?:please|kindly|ok|okay|hey|melange|so|um|uh|now|just|yes|go ahead and"
    r"|let's|i want to|i'd like to|(?:can|could|would) you)(?:,\s*| ))*"
)
CLOSING = r"(?:(?:,\s*| )please)?[\s.!?…。]*"
#: Stands for the known names, also as they are dictated: "ledger api" for `ledger-api`.
KNOWN_NAME = "<known name>"
#: What dictation makes of the `#` in `atlas#42`.
SPOKEN_HASH = r" (?:number |hash |# ?)?"
#: One thread, by reference, address or number.
REF = rf"(?:[\w./-]+#\d+|\w+://[^\s,]+/\d+|{KNOWN_NAME}{SPOKEN_HASH}\d+|#?\d+)"

_THREAD = r"(?:thread|issue)"
_IT = rf"(?:it|this(?: one)?|that(?: one)?|(?:the|this|that) {_THREAD})"
_NUMBERED = rf"(?:{_THREAD}s? )?(?:numbers? )?"
_REFS = rf"{_NUMBERED}(?P<refs>{REF}(?:(?:,\s*(?:and )?| and ){REF})*)"
_WHICH = rf"(?:{_IT}|{_REFS})"
_ONE = rf"(?:{_IT}|{_NUMBERED}(?P<refs>{REF}))"
# Any part of a title finds its thread, so "accept all" must not find "Allow longer names".
_NO_TITLE = (
    r"(?:(?:them )?all(?: of them)?|every\w*|both|the rest|th[eo]se|them|me|us|thanks"
    r"|no(?:thing|ne)(?: of them)?|(?:my|our)|(?:the |my )?"
    r"(?:first|second|third|last|latest|newest|oldest|next|previous|other|top|new))"
    rf"(?: {_THREAD}s?| ones?| request)?(?:,? please)?(?:[,:.!?]| because | and |$)"
)
# Nor is it a title that starts with a thread and goes on, as "7 or 8" does.
_GOES_ON = (
    rf"(?:{_IT}|{_NUMBERED}{REF}) "
    rf"(?:(?:and|or|to|on|through|then|until|with|via|as|if|but|too|it|we)\b|{REF})"
)
_TITLE = (
    rf"(?!{_NO_TITLE}|{_GOES_ON})(?:(?:the )?{_THREAD} (?:about|called) |(?P<the>the) )?"
    rf"(?P<title>\S.*?)(?(the) (?:{_THREAD}|one))"
)
_PAUSE = r"(?:[,;]\s*|:(?!//)\s*|[.!] | -+ |\s*[\u2013\u2014]\s*)"
# A courtesy alone is no message: "accept, please" says nothing to the sender.
_TEXT = r"(?P<text>(?!please\W*$)\S.*)"
#: What comes before someone's own words, and is no part of them.
_SAYING = (
    r",? (?:(?:and )?(?:say(?:ing)?|tell(?:ing)? them(?: to)?|let them know)|reason(?=:)"
    r"|and (?:reply|comment|explain|mention|add(?! (?:the|a) ))"
    r"|(?:and )?(?:with|add|leave) (?:the |a )?(?:message|note|comment|reason)(?: saying)?)"
    rf"(?:{_PAUSE}| that (?!is|was|one|works)| )"
)
_BECAUSE = rf"(?:{_SAYING}|,? (?:because|since) |{_PAUSE})"
_NO_NAME = (
    r"(?:me|us|him|her|them|it|the|my|an?|about|for|from|if|(?:every|some|any)(?:one|body)"
    r"|wh(?:o|at|en|ere|y|ich|ether))(?![\w-])"
)
_NAME = (
    rf"(?:(?P<the>the) (?=(?:{KNOWN_NAME}|\S+) team))?"
    rf"@?(?P<to>{KNOWN_NAME}|(?!{_NO_NAME})[a-z0-9][a-z0-9-]*)"
    r"(?(the) team|(?: team(?=[,:]| that | to | know))?+)"
)
_IMPACT = r"(?P<impact>game(?:-| )changing|important|nice(?:-| )to(?:-| )have)"
_MESSAGE = rf"(?:,? (?:as )?{_IMPACT}(?=[,:]))?(?:{_SAYING}|{_PAUSE}| (?:that )?){_TEXT}"
_NEW = (
    r"(?:open|start|file|create|raise|send) (?:(?:(?:an?|another) (?:new )?|new )"
    rf"(?:{_THREAD}|ticket|request|message|note|bug)|{_THREAD}(?= for\b)|feedback(?= (?:to|for)\b))"
)
_TELL = rf"(?:{_NEW} (?:for|to|with)|tell|message|notify)"
_ENTER = (
    r"(?:open(?: up)?|(?:go|take me|jump) (?:in)?to|switch to|focus(?: on)?"
    r"|(?:pull|bring) up|look at)"
)
_LOOK = rf"(?:(?:show|give|tell)(?: me)?|list|check|read|view|what(?:'s| is| are)(?: in)?|{_ENTER})"
_SHOW = r"(?:(?:show|read|view)(?: me)?|tell me about)"
_ALL = r"(?:all )?(?:(?:my|the|our) )?"
_MOVE = r"(?P<action>accept|decline|resolve|block|unblock|withdraw|verify|reopen)"
_COMMENT = r"(?:(?:add|leave|post) (?:a )?)?(?:comment|reply|respond)"
_MARK = rf"(?:mark|make) (?:{_WHICH} )?(?:as )?"
_COMMENTS = Wish("move", action="comment")
_MARKED: dict[str, Action] = {
    "resolved|fixed|done": "resolve",
    "accepted": "accept",
    "verified": "verify",
    "blocked": "block",
    "unblocked": "unblock",
}
_VERB = (
    r"(?:accept|decline|resolve|block|unblock|withdraw|verify|reopen|close|forward|mark"
    r"|snooze|track)"
)
_ANY = rf"(?:{_IT}|{_NUMBERED}{REF})"
_ABOUT = r"(?:about|on|for|mentioning|regarding|containing|that mentions?|with|related to)"
_THINGS = rf"(?:(?:all )?(?:the |any |an? )?{_THREAD}s?|anything|everything|something)"

_STEERING = (
    _steer("confirm", r"go ahead|go for it|yes|yeah|yep|y|(?:do|send|post) it|confirm"),
    _steer("cancel", r"no|nope|n|not now|cancel(?: that)?|stop|never ?mind|forget it"),
    _steer("cancel", r"(?:no,? )?(?:don't|do not|never)(?: .*)?"),
    _steer("help", r"help(?: me)?|\?|what can (?:i say|you do)"),
    _steer("quit", r"quit|(?:good)?bye"),
    _steer(
        "close",
        rf"close|(?:leave|exit)(?: {_IT})?|unfocus|go back"
        rf"|(?:i'm |i am |we're |we are )?(?:all )?(?:done|finished)(?: here| with {_IT})?",
    ),
    _ask(
        r"(?:approve|reject)\b.*",
        'A thread or a plan? Say "accept" or "decline, REASON"; "what\'s pending" lists the plans.',
    ),
    _ask(
        r"close .*",
        'Do you mean to finish a thread? Say "resolve", "decline" or "withdraw". '
        '"close" alone only leaves the one that you are in.',
    ),
)

_READING = (
    _read(
        "inbox",
        r"inbox|(?:new )?(?:messages|replies|answers)",
        r"what(?:'s| is) (?:new|waiting for me)|triage(?: feedback)?",
        r"(?:is (?:there )?)?anything (?:new|(?:waiting )?(?:for|on) me|in (?:my|the|our) inbox)",
        r"(?:(?:do|did|have) (?:i|we) (?:have|get|got) |(?:is|are) there )?any (?:new )?"
        r"(?:feedback|messages|replies|answers|responses|news|updates)(?: for (?:me|us)| yet)?",
        r"(?:did|has|have) (?:anyone|they) (?:repl(?:y|ied)|(?:answer|respond)(?:ed)?)(?: yet)?",
        r"what (?:needs (?:my attention|triage|an answer)|do (?:i|we) (?:need|have) to do)",
    ),
    _ask(
        rf"(?:(?:{_LOOK}|find|(?:is|are)(?: there)?) )?{_ALL}(?:{_THINGS} (?:from|to) .*"
        rf"|(?:anything )?overdue|(?:overdue|resolved|closed|sent|my|our) {_THREAD}s)",
        "Plain words cannot narrow a list. Would `inbox` or `threads` do? See their --help.",
    ),
    _read(
        "threads",
        rf"(?:open |active )?{_THREAD}s|dashboard|board|status",
        rf"what(?:'s| is) (?:still )?open|how many {_THREAD}s are (?:there|open)",
    ),
    _read(
        "blockers",
        rf"blockers|blocked(?: {_THREAD}s)?",
        r"(?:who|what)(?:'s| is) (?:blocked|blocking (?:me|us))",
        r"(?:is any(?:thing|one)|am i|are we) blocked|who (?:am i|are we) blocking",
        r"what (?:am i|are we) waiting (?:on|for)",
        r"who(?:'s| is) waiting(?: (?:on|for) (?:whom?|me|us))?",
    ),
    _read(
        "pending", r"(?:pending )?plans|pending", r"what(?:(?:'s| is) waiting for| needs) approval"
    ),
    _ask(r"search(?: for)?|find", 'Search for what? Say "search for timeout".'),
    Phrase(
        rf"(?:search(?: for| in)?|look for|find(?: me)?|{_SHOW}|list|(?:is|are) there|any"
        rf"|do we have) {_THINGS} {_ABOUT} (?:the )?(?P<words>\S.*?)",
        Wish("search"),
    ),
    Phrase(rf"find(?: me)? the (?P<words>\S.*?) (?:{_THREAD}|one)", Wish("search")),
    Phrase(r"(?:search(?: for)?|look (?:for|up)|find) (?P<words>\S.*?)", Wish("search")),
    Phrase(
        rf"(?:what(?:'s| is) (?:the (?:status|state|latest) (?:of|on)|happening (?:on|with))"
        rf"|status of|any (?:news|updates?|replies) on) (?:{_ONE}|{_TITLE})",
        Wish("show"),
    ),
    Phrase(rf"{_SHOW}(?: {_ONE}| (?:the )?(?:conversation|details))?(?: to me)?", Wish("show")),
    Phrase(rf"{_SHOW} {_TITLE}|where am i|tell me more|what does it say", Wish("show")),
)

_SENDING = (
    _ask(
        rf"(?:{_TELL}|ask) {_NAME}(?: about [^:]*)?",
        'What is the message? Say "tell {to} the export is broken".',
    ),
    _ask(
        rf"(?:{_TELL}|ask|let) {_NAME}(?: and |, {KNOWN_NAME} and ).*",
        'A thread goes to one construct. Which first? Say "tell {to}: WORDS".',
    ),
    _ask(
        rf"(?:tell|ask) {_NAME} (?:(?:on|in|about|re) {_NUMBERED}{REF}\b.*"
        rf"|[^:]* (?:on|in) {_THREAD} {REF}|[^:]*?\w#\d.*)",
        'A comment, or a new thread? Say "comment on THREAD: WORDS", or "tell {to}: WORDS".',
    ),
    _ask(
        rf"(?:tell|ask) {_NAME} [^:]*? (?:and|then) {_VERB} {_ANY}(?!\w).*",
        'Is all of that the message? Ask for one thing at a time, or say "tell {to}: WORDS".',
    ),
    Phrase(rf"send {_NAME} a question(?:{_PAUSE}){_TEXT}", Wish("send", intent="ask")),
    Phrase(rf"(?:tell|ask) {_NAME} to {_TEXT}", Wish("send")),
    Phrase(
        rf"send {_NAME} an? (?:request|message|note)(?:{_SAYING}|{_PAUSE}| (?:to|that) ){_TEXT}",
        Wish("send"),
    ),
    Phrase(rf"{_TELL} {_NAME}{_MESSAGE}", Wish("send")),
    Phrase(rf"let {_NAME} know{_MESSAGE}", Wish("send")),
    Phrase(rf"ask {_NAME}{_MESSAGE}", Wish("send", intent="ask")),
    Phrase(rf"report (?:a bug )?to {_NAME}{_MESSAGE}", Wish("send", intent="report")),
    _ask(
        rf"{_NEW}(?:\W.*)?|(?:tell|ask|send)(?: .*)?",
        'A new thread for whom, and about what? Say "tell NAME the export is broken".',
    ),
)

_OPENING = (
    _ask(
        rf"{_ENTER}(?: (?:{_IT}|{_THREAD}))?",
        'Which thread? Say "open 7", or "open" and its title.',
    ),
    Phrase(rf"{_ENTER} (?:{_ONE}|{_TITLE})", Wish("open")),
)

# Only a colon or quotes make sure that what reads like a further command is part of the message.
_SECOND_THOUGHTS = tuple(
    _ask(
        pattern,
        "Is all of that the message? Ask for one thing at a time, and put a colon before a "
        'message: "accept 7: MESSAGE".',
    )
    for pattern in (
        rf"{_VERB}(?: {_WHICH}| [^:,]+,)?[,.;]? (?:(?:and )?then|but (?:not|only)|(?:only )?if"
        r"|unless|except|or|once|when|after)\b.*",
        rf"{_VERB} {_WHICH}(?:[,.;]| -)? (?:(?:and |also )*(?:{_VERB}|{_COMMENT} (?:on|to))"
        rf" {_ANY}(?!\w).*|(?:no,? )?(?:wait|actually|i mean|not {REF})\b.*|no|(?<!,\s){REF})",
        rf"{_VERB} {_WHICH}(?!{_SAYING})(?:[,.;]| -) (?:also )?"
        rf"(?:{_VERB} {_NO_TITLE}|(?:tell|ask) {KNOWN_NAME} |show me ).*",
        rf"{_VERB}(?: {_WHICH}| [^:,]+)?(?!{_SAYING}), and (?!{REF}).*",
        rf"(?:{_VERB}|{_COMMENT}) [^:\"\u201c]*? (?:and|then)(?: also)? {_VERB} {_ANY}(?!\w).*",
    )
)

_MOVING = (
    # These words describe a message, and are none.
    _ask(
        rf"(?:{_VERB}|{_COMMENT})(?: [^:]*?)??(?:{_SAYING}(?<!:\s)(?:why|nothing|so|something)"
        rf"|,? (?:no|without(?: a| any)?) (?:message|comment|note))"
        rf"|{_COMMENT}(?:(?: on| to)? {_WHICH})?(?!{_SAYING}),? (?:and|asking|to ask) .*",
        'With which words, if any? Put a colon before them: "comment on 7: WORDS".',
    ),
    _ask(
        rf"{_COMMENT}(?:(?: on| to)? {_WHICH})?(?:[,:]| later| tomorrow)?",
        'Saying what? Say "comment done here".',
    ),
    Phrase(
        rf"{_COMMENT} (?:on|to|in) {_WHICH}(?:{_SAYING}|{_PAUSE}| (?:that|with) ){_TEXT}", _COMMENTS
    ),
    # A bare number may begin the comment itself, as in "comment 3 tests still fail".
    Phrase(rf"{_COMMENT} (?:on|to) {_REFS} (?!(?:and|or|about|to|asking) ){_TEXT}", _COMMENTS),
    Phrase(rf"{_COMMENT} (?P<refs>{REF}):\s+{_TEXT}", _COMMENTS),
    Phrase(rf"{_COMMENT} (?:on|to) (?!{KNOWN_NAME}\W){_TITLE}(?:: |{_SAYING}){_TEXT}", _COMMENTS),
    _ask(
        rf"{_COMMENT} (?:(?:(?:on|to) |(?:in )?[\w./-]+#\d).*|[^:]* (?:on|to) {_NUMBERED}{REF})",
        'Which words name the thread? Say "comment on THREAD: WORDS", or "comment: WORDS".',
    ),
    Phrase(rf"{_COMMENT}(?:{_SAYING}|{_PAUSE}| (?:with |that (?=(?:we|i)\b))?){_TEXT}", _COMMENTS),
    _ask(rf"decline(?: {_WHICH})?[,:]?", 'For what reason? Say "decline, out of scope".'),
    Phrase(rf"{_MOVE}(?: {_WHICH})?(?: please)?(?: (?:right )?now| for me| too)?", Wish("move")),
    Phrase(rf"resolve(?: {_WHICH})? as (?:fixed|done)", Wish("move", action="resolve")),
    Phrase(rf"{_MOVE}(?: {_WHICH})?{_BECAUSE}{_TEXT}", Wish("move")),
    Phrase(rf"decline(?: {_WHICH})? as {_TEXT}", Wish("move", action="decline")),
    # With no pause, only what opens as a message does is one: "tomorrow" is not.
    Phrase(
        rf"{_MOVE} (?P<refs>[\w./-]+#\d+) (?=(?:we|i|it|this|fixed|done|will|still|out|duplicate"
        rf"|not|won't)\b){_TEXT}",
        Wish("move"),
    ),
    _ask(
        rf"{_MOVE} (?:(?:{_NO_TITLE}|{_GOES_ON}|(?:and|with|via) |[\w./-]+#\d).*|{KNOWN_NAME}"
        rf"|{_NUMBERED}\d+ \w+)",
        'Which threads, and with what message? Say "{action} 7 and 8, MESSAGE".',
    ),
    Phrase(rf"{_MOVE} {_TITLE}(?:{_SAYING}|,? because |, |: ){_TEXT}", Wish("move")),
    _ask(
        r"decline (?P<rest>.*?)",
        'Is "{rest}" the thread or the reason? Say "decline, REASON" or "decline THREAD, REASON".',
    ),
    Phrase(rf"{_MOVE} {_TITLE}", Wish("move")),
    Phrase(
        # "Move it to Friday" names no construct.
        rf"(?:forward|(?:re)?assign|hand|pass|move(?=.*\bto (?:the )?{KNOWN_NAME}))(?: {_WHICH})?"
        rf"(?: over| on)? to {_NAME}(?:{_BECAUSE}{_TEXT})?",
        Wish("move", action="amend"),
    ),
    Phrase(rf"{_MARK}{_IMPACT}", Wish("move", action="amend")),
    *(
        Phrase(rf"{_MARK}(?:{state})(?:{_BECAUSE}{_TEXT})?", Wish("move", action=action))
        for state, action in _MARKED.items()
    ),
    Phrase(rf"(?:we're|we are|i'm|i am) blocked (?:on|by) {_WHICH}", Wish("move", action="block")),
    _ask(rf"{_NUMBERED}(?P<rest>{REF})", 'What about {rest}? Say "open {rest}" or "show {rest}".'),
)

PHRASES = (*_STEERING, *_READING, *_SENDING, *_OPENING, *_SECOND_THOUGHTS, *_MOVING)

#: For help screens: what can be done, and how to say it.
EXAMPLES: dict[str, tuple[str, ...]] = {
    "Open a thread": ("open export stops early", "open 7", "go to atlas#42"),
    "Leave it": ("close", "I'm done"),
    "Read": ("what's in my inbox", "show open threads", "what's blocked", "search for timeout"),
    "Answer": ("accept", "decline, out of scope", "comment done here", "resolve 7, fixed"),
    "Amend": ("forward it to beacon", "mark it nice to have"),
    "Send": ("tell beacon the export is broken", "ask beacon, important: is v2 frozen?"),
    "After a preview": ("go ahead", "cancel"),
}
