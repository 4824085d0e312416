"""The plugin package that ``heurika new`` writes, and finding it again before it is installed."""

import keyword
import re
import sys
from importlib.util import find_spec
from pathlib import Path

from heurika.core.errors import InputError, unknown
from heurika.plugins.registry import Kind, installed

KINDS: tuple[Kind, ...] = ("optimizer", "operator", "surrogate")
_VALUE = re.compile(r"(?<=[=|\[,])[A-Za-z./][\w./-]*+(?!\s*=)")
_NAME = re.compile(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*")


def write_package(folder: Path, kind: str, multi_objective: bool) -> list[Path]:
    """Write a package that offers one component, named as its folder is, and return its files."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f'"{folder}" exists; choose another name, or move it away')
    if kind not in KINDS:
        raise unknown("kind", kind, KINDS)
    if multi_objective and kind != "optimizer":
        raise InputError(f"--multi-objective is for an optimizer, not for --kind {kind}")
    name, source = folder.name, folder / _source(folder.name, kind)
    package, cls = source.parent.name, _class_name(name)
    _refuse_bad_name(name, package)
    templates = Environment(
        loader=PackageLoader("heurika.cli", "template"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    files = {
        source: "multi_objective.py" if multi_objective else f"{kind}.py",
        source.with_name("__init__.py"): "hooks.py",
        folder / f"tests/test_{package}.py": f"test_{kind}.py",
        folder / "pyproject.toml": "pyproject.toml",
        folder / "README.md": "README.md",
        folder / ".gitignore": "gitignore",
    }
    names = {"name": name, "kind": kind, "package": package, "module": source.stem, "cls": cls}
    for path, template in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        page = templates.get_template(f"{template}.jinja")
        path.write_text(page.render(names, multi_objective=multi_objective), encoding="utf-8")
    return list(files)


def located(spec: str, kinds: tuple[Kind, ...] = ("optimizer", "surrogate")) -> str:
    """The spec, with the file of each new package that it names, if that is not yet installed."""
    name, colon, settings = spec.partition(":")
    nested = _VALUE.sub(lambda value: _located(value[0], KINDS), settings)
    return f"{_located(name, kinds)}{colon}{nested}"


def _located(name: str, kinds: tuple[Kind, ...]) -> str:
    if any(name in installed().names(kind) for kind in kinds):
        return name
    for kind in kinds:
        source = _source(own := Path(name).name, kind)
        for path in filter(Path.is_file, (name / source, source)):
            print(f"{own} is not installed, so it is read from {path}", file=sys.stderr)
            return f"{path}:{_offered_class(own, path)}"
    return name


def _source(name: str, kind: str) -> Path:
    module = "operators" if kind == "operator" else kind  # Python has an operator.py
    return Path("src", name.replace("-", "_"), f"{module}.py")


def _class_name(name: str) -> str:
    return "".join(word.capitalize() for word in re.split("[-_]", name))


def _offered_class(name: str, source: Path) -> str:
    """The class that the package's hook names, which its author may have renamed."""
    hooks = source.with_name("__init__.py")
    text = hooks.read_text(encoding="utf-8") if hooks.is_file() else ""
    offer = re.search(rf"""{name}["']: *["']\w+\.{source.stem}:(\w+)""", text)
    if offer and not re.search(rf"\b{offer[1]}\b".encode(), source.read_bytes()):
        raise InputError(
            f"{hooks} offers the class {offer[1]}, which {source.name} lacks; "
            "give it the same name in both"
        )
    return offer[1] if offer else _class_name(name)


def _refuse_bad_name(name: str, package: str) -> None:
    if not _NAME.fullmatch(name):
        raise InputError(
            f'"{name}" cannot name a package; begin with a letter, and use lowercase '
            'letters, digits and hyphens, as in "my-wolf"'
        )
    if any(name in installed().names(kind) for kind in KINDS):
        raise InputError(f'"{name}" is taken; choose a name that heurika list lacks')
    if keyword.iskeyword(package) or keyword.iskeyword(_class_name(name)):
        raise InputError(f'"{name}" is a keyword of Python; try "my-{name}"')
    if package in sys.stdlib_module_names or find_spec(package):
        raise InputError(f'a module "{package}" exists already; try "my-{name}"')
