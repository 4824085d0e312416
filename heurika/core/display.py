"""How a result shows itself: as text, as a summary in a notebook, and as figures.

All three come from its page in `heurika.reports`, which is imported only when it is needed. That is
against the order of the layers, and pyproject.toml declares it.
"""

from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Displayable:
    """A result with a page. The class keyword ``page`` names its module in `heurika.reports`."""

    _page: ClassVar[str] = ""

    def __init_subclass__(cls, page: str = "") -> None:
        super().__init_subclass__()
        cls._page = page or cls._page

    def __repr__(self) -> str:
        from heurika.reports.showing import text

        return text(self)

    def _repr_html_(self) -> str:
        from heurika.reports.showing import cell

        return cell(self)


class Plottable(Displayable):
    """A result that also has figures."""

    def plot(self, name: str | None = None, **options: Any) -> "Figure":
        """Draw the main figure, or the one of this name. `figures` draws them all.

        A notebook shows it as an image, and its ``savefig`` writes it to a file.

        >>> import heurika as hk
        >>> result = hk.minimize(lambda x: x[0] ** 2, [(-1, 2)], optimizer="de", budget=99, seed=0)
        >>> result.plot("parameters").axes[0].get_xlabel()
        'trial'

        Args:
            name: Such as ``"residuals"``. The result's summary lists them, as does a wrong name.
            options: ``row`` chooses a row of anomalies or of an explanation, ``names`` labels the
                objectives of a search, and ``parameters`` names the two of its figure ``"pair"``.
        """
        from heurika.reports.showing import plot

        return plot(self, name, options)
