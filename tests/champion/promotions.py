"""`python -m tests.champion.promotions`: how many of the model-labelled issues are promoted."""

from pathlib import Path

import yaml

from melange_champion.completeness import missing_parts

ISSUES = yaml.safe_load(Path(__file__).with_name("issues.yaml").read_text(encoding="utf-8"))


def promoted(part, label):
    """The titles of those that pass."""
    return [
        title
        for title, body, *intent in ISSUES[part][label]
        if not missing_parts(title, [body], (), *intent)
    ]


def table():
    """As the manual prints it."""
    for part, issues in ISSUES.items():
        counts = (f"{len(promoted(part, label))} of {len(issues[label])}" for label in issues)
        yield f"| {part.replace('_', ' ').capitalize()} | {' | '.join(counts)} |"


if __name__ == "__main__":
    print("| Part | Good ones promoted | Vague ones promoted |", *table(), sep="\n")
