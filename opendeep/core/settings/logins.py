"""The app's logins, written `name:password,name:password`. No message repeats a password."""

from collections.abc import Mapping
from typing import Any

MIN_PASSWORD = 12  # nothing limits the tries


def passwords_in(logins: str | None) -> dict[str, str]:
    pairs = (login.strip().partition(":") for login in (logins or "").split(",") if login.strip())
    return {name.strip(): password for name, _, password in pairs}


def checked(value: Any) -> str:
    if isinstance(value, Mapping):
        value = ",".join(f"{name}:{password}" for name, password in value.items())
    if not isinstance(value, str) or not (passwords := passwords_in(value)):
        raise ValueError("expected name:password pairs, separated by commas")
    if "" in passwords or min(map(len, passwords.values())) < MIN_PASSWORD:
        raise ValueError(f"expected name:password pairs, each password with {MIN_PASSWORD} characters and no comma")
    if len(passwords) < len([login for login in value.split(",") if login.strip()]):
        raise ValueError("a name stands there twice")
    return value
