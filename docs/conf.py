"""Sphinx's settings for `make docs`."""

import evoroc

project, release = "evoroc", evoroc.__version__
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"

myst_heading_anchors = 3  # the same as a repository's viewer makes
nb_execution_in_temp, nb_execution_timeout, nb_execution_raise_on_error = True, 600, True
nb_output_stderr = "remove"

autodoc_default_options = {"members": True, "member-order": "bysource"}
autodoc_typehints = "none"  # the docstrings give the types in words
default_role = "code"
napoleon_use_ivar = True
highlight_language = "text"
