"""The exception type of the formula language."""

_CONTEXT_LENGTH = 36


class FormulaError(ValueError):
    """A formula has invalid syntax, or cannot be evaluated on the data.

    Parameters
    ----------
    message : str
        The description of the error.
    span : tuple of int, optional
        The start and end offsets of the invalid text in the formula.

    Examples
    --------
    >>> from pyrstats import FormulaError, model_matrix
    >>> try:
    ...     model_matrix("~ x + 2", {"x": [1, 2]})
    ... except FormulaError as error:
    ...     print(error)
    2 cannot be a term: put a name between backticks, and arithmetic inside I()
        ~ x + 2
              ^
    """

    def __init__(self, message: str, span: tuple[int, int] | None = None) -> None:
        super().__init__(message)
        self.span = span

    def underline_span(self, text: str) -> FormulaError:
        """Return a copy of this error whose message underlines `span` in `text`."""
        if self.span is None:
            return self
        start, end = self.span
        context_start = max(0, start - _CONTEXT_LENGTH)
        end = min(end, start + 2 * _CONTEXT_LENGTH)
        context_end = end + _CONTEXT_LENGTH
        prefix = "..." if context_start else ""
        line = "".join(c if c.isprintable() else " " for c in text[context_start:context_end])
        suffix = "..." if context_end < len(text) else ""
        underline = " " * (len(prefix) + start - context_start) + "^" * max(1, end - start)
        return FormulaError(f"{self}\n    {prefix}{line}{suffix}\n    {underline}")


def format_items(items: list[str] | tuple[str, ...], limit: int = 8) -> str:
    """Format at most `limit` of `items`, quoted, for an error message."""
    formatted = ", ".join(repr(item) for item in items[:limit])
    return formatted if len(items) <= limit else f"{formatted} and {len(items) - limit} more"
