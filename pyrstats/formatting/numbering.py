"""R's row numbers, which only `compare` prints. All other output shows the labels of the index."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass(frozen=True)
class RowNumbering:
    """How R labels the rows of an unnamed integer index.

    `offset` is added to each label. With `uses_brackets`, a matrix that has no row names in R
    prints `[1,]`. `index_labels` collects the index label of each row number that was printed.
    """

    offset: int = 1
    uses_brackets: bool = True
    index_labels: dict[str, str] = field(default_factory=dict)

    def format_labels(self, labels: list[int]) -> list[str]:
        # R has no row 0, so an index that contains 0 cannot be R's row numbers.
        offset = 1 if 0 in labels else self.offset
        numbers = [str(label + offset) for label in labels]
        if offset:
            self.index_labels.update(zip(numbers, map(str, labels), strict=True))
        return numbers


_NUMBERING: ContextVar[RowNumbering | None] = ContextVar("row_numbering", default=None)


def get_row_numbering() -> RowNumbering | None:
    """Return the numbering of the enclosing `use_row_numbering` block, or None outside one."""
    return _NUMBERING.get()


@contextlib.contextmanager
def use_row_numbering(numbering: RowNumbering) -> Iterator[None]:
    with _NUMBERING.set(numbering):
        yield


def format_integer_labels(labels: list[int]) -> list[str]:
    numbering = get_row_numbering()
    return list(map(str, labels)) if numbering is None else numbering.format_labels(labels)
