"""Tests that try many cases: a sample in every run, and more in `nox -s sweep`.

That session sets `MELANGE_TEST_FULL_SWEEP`, and runs the tests that have the marker `sweep`. The
decorators here add it, and so does a file name that ends in `_sweep.py`. `MELANGE_TEST_SEED` picks
another sample.
"""

import os
import random

import pytest
from hypothesis import settings

FULL = bool(os.environ.get("MELANGE_TEST_FULL_SWEEP"))
SEED = os.environ.get("MELANGE_TEST_SEED", "1")


def dice(*key):
    return random.Random(repr((SEED, key)))


def sample(cases, size, *key, full=None):
    """`size` of the cases. A full sweep takes `full` of them, or else all."""
    cases = list(cases)
    size = (full or len(cases)) if FULL else size
    return dice(*key).sample(cases, min(size, len(cases)))


def swept(names, cases, size, **options):
    """Parametrize a test with `size` of the cases, and in a full sweep with all."""

    def decorate(test):
        chosen = sample(cases, size, test.__name__)
        return pytest.mark.sweep(pytest.mark.parametrize(names, chosen, **options)(test))

    return decorate


def examples(size, full, **options):
    """Hypothesis's settings for a test: `size` examples, and in a full sweep `full`."""
    chosen = settings(max_examples=full if FULL else size, **options)
    return lambda test: pytest.mark.sweep(chosen(test))
