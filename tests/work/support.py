import yaml

from melange.testing import Sandbox
from tests.setup.company import CONFIG, configure

BOT = "github-actions[bot]"


def describe(org, name, **facts):
    """Change what every construct's file says of one of them."""
    for folder in (file.parent for file in org.root.glob(f"*/{CONFIG}")):
        configure(folder, **{f"melange__constructs__{name}__{k}": v for k, v in facts.items()})


def publish(org):
    """Put atlas's file on its default branch, so that commands count there."""
    org.hub.repos["acme/atlas"].files[CONFIG] = (org.root / "atlas" / CONFIG).read_text()


def add_teams(org, count):
    """atlas then knows so many constructs, and no others."""
    Sandbox(org.root, {"atlas": "mira"})
    entries = yaml.safe_load((org.root / "atlas" / CONFIG).read_text())["melange"]["constructs"]
    entries |= {f"team-{n}": {"repo": f"acme/team-{n}"} for n in range(count)}
    configure(org.root / "atlas", melange__constructs=entries)
