"""pyproject.toml names what the code imports, and the lock fits pyproject.toml."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.needs import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
# Tests do not install the first, and the second only bundles other distributions.
HIDDEN_PROVIDERS = {"llama_cpp": ["llama-cpp-python"], "pydantic_monty": ["pydantic-monty"]}


def names(requirements):
    return {canonicalize_name(Requirement(requirement).name) for requirement in requirements}


def imported_modules():
    for path in (ROOT / "opendeep").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


def test_the_dependencies_are_what_the_code_imports():
    providers = packages_distributions() | HIDDEN_PROVIDERS
    third_party = set(imported_modules()) - sys.stdlib_module_names - {"opendeep"}
    extras = ("browser", "ui", "local", "cluster", "mcp", "pdf", "server")
    declared = names([*PROJECT["dependencies"], *(text for extra in extras for text in EXTRAS[extra])])
    assert [module for module in third_party if not names(providers.get(module, ())) & declared] == []
    assert declared - {name for module in third_party for name in names(providers[module])} == set()


def test_the_lock_holds_only_names_and_versions_and_satisfies_every_requirement():
    pins = [Requirement(line) for line in (ROOT / "requirements.lock").read_text().splitlines()]
    assert all(not pin.url and str(pin.specifier).startswith("==") for pin in pins)
    for text in [*PROJECT["dependencies"], *(text for extra in EXTRAS.values() for text in extra)]:
        versions = [str(pin.specifier)[2:] for pin in pins if pin.name in names([text])]
        assert versions, f"{text} is not locked: run scripts/lock.sh"
        assert all(version in Requirement(text).specifier for version in versions), f"{text}: run scripts/lock.sh"
