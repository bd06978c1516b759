"""Sphinx's settings. `nox -s docs` builds the site."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

project = html_title = "Melange"
extensions = ["myst_parser", "sphinx.ext.autodoc", "docs.references"]

html_theme = "furo"
html_show_copyright = html_copy_source = html_use_index = html_domain_indices = False

# Links to headings work as they do in the repository.
myst_heading_anchors = 3
myst_enable_extensions = ["deflist"]
# Otherwise the two hyphens of a flag become a dash.
smartquotes = False

# In docstrings, as in Markdown, one pair of backticks marks code.
default_role = "literal"
add_module_names = False
autodoc_default_options = {"members": True, "undoc-members": True, "member-order": "bysource"}
python_maximum_signature_line_length = 80
python_use_unqualified_type_names = python_display_short_literal_types = True
toc_object_entries_show_parents = "hide"
