import pytest

pytest.importorskip("textual")
