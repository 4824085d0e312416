"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Optimizer = Annotated[
    str,
    Option("--optimizer", metavar="NAME", help="A name, name:setting=value,... or file.py:Class."),
]
Model = Annotated[
    str, Option("--model", metavar="NAME", help="A name, name:setting=value,... or file.py:Class.")
]
Ranges = Annotated[
    list[str] | None,
    Option(
        "--space",
        metavar="NAME=RANGE",
        help="A parameter to search: C=10:1e4:log, nodes=1:100:int, kernel=gaussian,linear, or "
        "sigma=1 to fix it. Repeat for each.",
    ),
]
Budget = Annotated[int | None, Option("--budget", min=1, help="Candidates in one search.")]
Metric = Annotated[str, Option("--metric", help="What to optimize: rmse, mae, mape, cc or r2.")]
Seed = Annotated[int, Option("--seed", min=0, help="The same seed gives the same result.")]
Workers = Annotated[
    int | None,
    Option("--workers", min=1, help="Processes to use. By default, every core where that pays."),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Out = Annotated[Path | None, Option("--out", metavar="DIR", help="Write the results here.")]
Force = Annotated[bool, Option("--force", help="Replace files that exist.")]
