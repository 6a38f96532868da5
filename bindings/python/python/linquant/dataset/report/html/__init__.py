"""Reports as pages. Import this only to make one: it loads matplotlib and jinja2."""
