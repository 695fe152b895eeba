"""Finds the modules of a package, so that a feature is added by adding a file."""

import importlib
import pkgutil
from types import ModuleType


def import_modules(package: str) -> list[ModuleType]:
    """Import a package's modules in name order, except those that start with `_`."""
    found = pkgutil.iter_modules(importlib.import_module(package).__path__)
    names = sorted(module.name for module in found if not module.name.startswith("_"))
    return [importlib.import_module(f"{package}.{name}") for name in names]
