"""Reading ``name:setting=value,...``, ``name(setting=value,...)`` and ``path/to/file.py:Name``."""

import ast
import re
import runpy
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

from heurika.core.errors import InputError, unknown
from heurika.plugins.slips import explained

# A path may hold anything, but "gsa:gravity=chaos.py:Chaos" is not one.
_IN_FILE = r"(?![\w-]+[:(]\s*\w+\s*=).+?\.py:\w+"
_SPEC = re.compile(rf"(?P<name>{_IN_FILE}|[^:]*?)(?::(?P<after>.*)|\((?P<within>.*)\))?", re.DOTALL)


def split_spec(spec: str) -> tuple[str, dict[str, Any]]:
    """The name and the settings in a spec. In brackets, settings can be nested.

    >>> split_spec("ga:population=50,crossover_operator=sbx(eta=5)")
    ('ga', {'population': 50, 'crossover_operator': 'sbx(eta=5)'})
    >>> split_spec("sbx(eta=5)")
    ('sbx', {'eta': 5})
    """
    parts = _SPEC.fullmatch(spec)
    assert parts  # at worst, the whole is the name
    name, listed = parts["name"], parts["after"] or parts["within"] or ""
    if name.endswith(".py"):
        raise InputError(f'say which name to take from the file, as in "{name}:Name"')
    if "(" in name and not is_file_spec(name):
        raise InputError(f'"{spec}" lacks a closing bracket')
    settings = {}
    for item in split_list(listed):
        setting, equals, value = item.partition("=")
        if not equals:
            raise InputError(f'expected setting=value in "{spec}", but found "{item}"')
        if setting.strip() in settings:
            raise InputError(f'"{spec}" gives {setting.strip()} twice')
        settings[setting.strip()] = literal(value)
    return name.strip(), settings


def split_list(text: str) -> list[str]:
    """The items between commas, leaving whole what is in brackets."""
    items, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth <= 0:
            items.append("")
        else:
            items[-1] += character
    return [item.strip() for item in items if item.strip()]


def literal(text: str) -> Any:
    """The number, truth value or list that was typed; anything else is text."""
    text = text.strip()
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(text)
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)


def is_file_spec(name: str) -> bool:
    return re.fullmatch(_IN_FILE, name) is not None


def from_file(spec: str) -> Any:
    """The object that ``path/to/file.py:name`` names. The file may import its neighbours."""
    if not is_file_spec(spec):
        raise InputError(f'expected path/to/file.py:name, not "{spec}"')
    location, _, name = spec.rpartition(":")
    path = Path(location).expanduser()
    if not path.is_file():
        raise InputError(f'there is no file "{location}"')
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)
    try:
        # Under a name that cannot be imported, what it defines goes to workers by value.
        defined = runpy.run_path(str(path.absolute()), run_name=f"<{path.name}>")
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f" (line {frame.lineno})" for frame in frames if frame.filename == str(path)]
        cause = explained(error) + "".join(lines[-1:])
        raise InputError(f'"{location}" failed to load: {cause}') from error
    if name not in defined:
        public = [other for other in defined if not other.startswith("_")]
        raise unknown("name", name, public, f"in {location}")
    return defined[name]
