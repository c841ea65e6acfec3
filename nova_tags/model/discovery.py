"""Fills a registry from a package, so that a new entry needs only its own module."""

import importlib
import pkgutil
from collections.abc import Iterator
from typing import Any


def collect(package_name: str, attribute: str) -> Iterator[Any]:
    """Yield that attribute of each of the package's modules that has it."""
    package = importlib.import_module(package_name)
    for info in pkgutil.iter_modules(package.__path__, f'{package_name}.'):
        module = importlib.import_module(info.name)
        if hasattr(module, attribute):
            yield getattr(module, attribute)
