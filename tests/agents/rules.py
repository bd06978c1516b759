import re


def covers(rule, command, shell="Bash"):
    """As Claude Code matches: `*` is any text, and a final ` *` ends at a word."""
    if not (match := re.fullmatch(rf"{shell}\((.*)\)", rule)):
        return False
    pattern, open_ended = re.subn(r" \*$", "", match[1])
    shape = ".*".join(map(re.escape, pattern.split("*")))
    return bool(re.fullmatch(shape + ("( .*)?" if open_ended else ""), command, re.DOTALL))
