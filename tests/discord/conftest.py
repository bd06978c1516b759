import sys

import pytest


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a real distribution, with an entry point, on the path."""
    modules = []

    def install(source, name="pager"):
        info = tmp_path / f"site/melange_{name}-1.0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Name: melange-{name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[melange]\n{name} = melange_{name}\n")
        (info.parent / f"melange_{name}.py").write_text(source)
        monkeypatch.syspath_prepend(info.parent)
        modules.append(f"melange_{name}")

    yield install
    for module in modules:
        sys.modules.pop(module, None)
