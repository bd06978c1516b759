"""Whether this is a CI job: its state ends with it, and its log may be public."""

from collections.abc import Mapping


def is_ci_job(environ: Mapping[str, str]) -> bool:
    # Most services say `true`, but Woodpecker gives its name.
    return environ.get("CI", "").lower() not in ("", "0", "false")
