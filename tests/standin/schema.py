"""GitHub's published schema, where `@octokit/graphql-schema` is installed."""

import os
import re
from functools import cache
from pathlib import Path

from graphql import build_schema, validate
from graphql.execution.values import get_variable_values

from .executor import parsed

TOOLS = Path(os.environ.get("MELANGE_TEST_TOOLS") or Path(__file__).parents[2] / ".tools")
SCHEMA_FILE = TOOLS / "node_modules/@octokit/graphql-schema/schema.graphql"


@cache
def load():
    # Descriptions are most of the file.
    text = re.sub(r'""".*?"""', "", SCHEMA_FILE.read_text(), flags=re.DOTALL)
    return build_schema(text, assume_valid=True, no_location=True)


@cache
def _query_errors(query):
    return validate(load(), parsed(query).tree)


def violations(query, variables):
    """What GitHub would refuse in this request."""
    operation = parsed(query).operation
    coerced = get_variable_values(load(), operation.variable_definitions or (), variables)
    return [*_query_errors(query), *(coerced if isinstance(coerced, list) else ())]
