"""What holds for every command: no option is dropped, and no input is written over."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from typer.core import TyperCommand, TyperOption

from heurika.core.errors import InputError
from heurika.datasets.writing import protecting

#: What separates a file's name from the rest, in mine.py:f and tuning:table=mine.csv,target=Tc.
_SPEC_MARK = re.compile(r"[=,]|:(?![\\/])")


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count > 1 and isinstance(option, TyperOption) and not _may_repeat(option):
                spelt = "/".join([option.opts[0], *option.secondary_opts])
                raise InputError(f"{spelt} is given {count} times, and takes one value; keep one")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        with protecting(_possible_inputs(ctx.params)):
            return super().invoke(ctx)


def _may_repeat(option: TyperOption) -> bool:
    return option.multiple or (option.is_flag and not option.secondary_opts)


def _possible_inputs(arguments: Mapping[str, object]) -> Iterator[str]:
    for name, given in arguments.items():
        for value in given if isinstance(given, list | tuple) else [given]:
            if name != "out" and isinstance(value, str | Path):
                yield from (str(value), *_SPEC_MARK.split(str(value)))
