"""ladon for Python: `python -m ladon SCRIPT` runs a Hydra script."""
