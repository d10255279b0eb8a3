"""The one place that reads the environment, `.env` and the settings file."""

import difflib
import io
import os
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from dotenv import dotenv_values

from opendeep.core.errors import UsageError
from opendeep.core.text import decode_text

FILE_VERSION = 1
_FILE_NAME = "opendeep.toml"
_MAX_BYTES = 1_000_000
_SETTINGS_THAT_RUN_PROGRAMS = ("browser_path", "mcp_servers")


def environment() -> dict[str, str]:
    """The process's variables over those of `./.env`. Empty ones count as unset; the process's are never changed."""
    dotenv = Path(".env")
    from_file = dotenv_values(stream=io.StringIO(_read(dotenv))) if dotenv.is_file() else {}
    return {name: value for name, value in (*from_file.items(), *os.environ.items()) if value and value.strip()}


def settings_file(home: Path) -> Path | None:
    """`OPENDEEP_CONFIG`, else `opendeep.toml` in the current folder, else in the home."""
    if named := environment().get("OPENDEEP_CONFIG"):
        return Path(named).expanduser()
    return next((path for path in (Path(_FILE_NAME), home / _FILE_NAME) if path.is_file()), None)


def gather(given: Mapping[str, Any], variables: Mapping[str, str], default_home: Path) -> dict[str, Any]:
    """Unchecked values by setting. `variables` names each setting's environment variable."""
    refuse_unknown(given, variables, "")
    known = environment()
    values = {name: known[variable] for name, variable in variables.items() if variable in known}
    values = _merged(values, {name: value for name, value in given.items() if value is not None})
    path = settings_file(Path(str(values.get("home", default_home))).expanduser())
    from_toml = _read_toml(path, variables) if path else {}
    # A home that only .env names is not the user's own choice.
    users_home = Path(str(given.get("home") or os.environ.get(variables["home"]) or default_home)).expanduser()
    is_trusted = bool(os.environ.get("OPENDEEP_CONFIG")) or path == users_home / _FILE_NAME
    # Merely working in a folder that someone else made must run none of their code.
    for name in _SETTINGS_THAT_RUN_PROGRAMS:
        if given.get(name) is not None or os.environ.get(variables[name], "").strip():
            continue
        if name in values:
            raise UsageError(f"{variables[name]} can start a program, so .env may not set it: export it instead.")
        if name in from_toml and not is_trusted:
            raise UsageError(
                f"{name} in {path} can start a program: if you trust that file, export OPENDEEP_CONFIG={path}."
            )
    return _merged(from_toml, values)


def _merged(weaker: dict[str, Any], stronger: dict[str, Any]) -> dict[str, Any]:
    """Documents are searched alone: `--docs` drops the sources and MCP servers of a weaker layer."""
    dropped = ("sources", "mcp_servers") if stronger.get("docs") else ()
    return {name: value for name, value in weaker.items() if name not in dropped} | stronger


def _read_toml(path: Path, names: Collection[str]) -> dict[str, Any]:
    try:
        values = tomllib.loads(_read(path))
    except tomllib.TOMLDecodeError as problem:
        raise UsageError(f"{path} is not valid TOML: {problem}.") from None
    if (version := values.pop("version", FILE_VERSION)) != FILE_VERSION:
        raise UsageError(f"{path} has version {version!r}, and this release reads {FILE_VERSION}: upgrade opendeep.")
    values = {
        name.replace("mcpServers", "mcp_servers").lower().replace("-", "_"): value for name, value in values.items()
    }
    refuse_unknown(values, names, f" in {path}")
    return values


def refuse_unknown(values: Collection[str], names: Collection[str], where: str) -> None:
    for name in values:
        if name not in names:
            close = difflib.get_close_matches(name, names, n=1)
            hint = f"did you mean {close[0]!r}?" if close else "see docs/configuration.md for the names."
            raise UsageError(f"Unknown setting {name!r}{where}: {hint}")


def _read(path: Path) -> str:
    """The file's text, however an editor or PowerShell saved it."""
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
    except OSError as problem:
        raise UsageError(f"Cannot read {path}: {problem.strerror}.") from None
    if len(data) > _MAX_BYTES:
        raise UsageError(f"{path} is over {_MAX_BYTES:,} bytes, too large for a settings file.")
    return decode_text(data).replace("\r\n", "\n").replace("\r", "\n")
