"""Sphinx settings. Every ``{code-cell}`` runs at build time; the notebooks bring their stored output."""

from dowhy_falsify import __version__

project = "dowhy-falsify"
release = __version__
copyright = "2027, the dowhy-falsify authors"

extensions = ["myst_nb", "numpydoc", "sphinx.ext.autodoc"]
exclude_patterns = ["_build", "jupyter_execute", "**/.ipynb_checkpoints"]
default_role = "code"
html_theme = "pydata_sphinx_theme"
html_title = project
html_theme_options = {"header_links_before_dropdown": 3}
html_sidebars = {"**": []}  # the pages have no subpages, and printed summaries need the width

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
nb_execution_raise_on_error = True
nb_output_stderr = "remove"  # progress bars, and tqdm's advice to install widgets
nb_execution_in_temp = True
nb_execution_timeout = 120
autodoc_typehints = "none"
numpydoc_show_class_members = False
numpydoc_attributes_as_param_list = False
