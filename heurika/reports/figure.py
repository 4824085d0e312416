"""The class of every figure. It stands apart so that matplotlib loads only when one is drawn."""

from collections.abc import Callable
from typing import Any

import matplotlib
from matplotlib.figure import Figure

_FILE_SETTINGS: dict[Any, Any] = {
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "savefig.dpi": 200,
    "svg.fonttype": "none",  # text stays editable, and the viewer finds a font for any script
}
#: Pixels to an inch of a figure in a notebook. The image has twice as many, for sharp screens.
_SCREEN_DPI = 110


class ResultFigure(Figure):
    """A figure that a notebook can show without pyplot, and that is saved as a journal wants it."""

    def __init__(self, render: Callable[..., bytes], **options: Any) -> None:
        super().__init__(**options)
        self._render = render

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        now, default = matplotlib.rcParams, matplotlib.rcParamsDefault
        unset = {name: ours for name, ours in _FILE_SETTINGS.items() if now[name] == default[name]}
        with matplotlib.rc_context(unset):
            super().savefig(*args, **kwargs)

    def show(self, warn: bool = True) -> None:
        """Show it now: in a window, or in a notebook from anywhere in a cell."""
        from matplotlib import pyplot

        pyplot.figure(FigureClass=lambda **_: self)  # type: ignore[arg-type]
        pyplot.show()

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        width = round(_SCREEN_DPI * self.get_figwidth())
        return self._render(self, "png", dpi=2 * _SCREEN_DPI), {"width": width}
