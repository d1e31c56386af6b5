"""R objects as plain data, decoded from the nodes of rdata's parser."""

import codecs
import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyrstats.formula.syntax.deparse import deparse_number
from pyrstats.results import RValue

_ATOMIC_TYPES = ("LGL", "INT", "REAL", "CPLX", "RAW")
_BYTES_FLAG, _LATIN1_FLAG, _UTF8_FLAG = 2, 4, 8
_NA_PAYLOAD = 1954  # The low 32 bits of NA_real_, which distinguish it from NaN.
_NULL_SLOT = "\x01NULL\x01"  # The symbol that stands for NULL in an S4 slot.
# R decodes text marked latin1 as CP1252, and shows a byte that CP1252 lacks as <81>.
_LATIN1_TABLE = {
    byte: bytes([byte]).decode("cp1252", "ignore") or f"<{byte:x}>" for byte in range(256)
}


@contextlib.contextmanager
def prefix_errors(location: str) -> Iterator[None]:
    """Add `location` to the message of a ValueError."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{location}: {error}") from error.__cause__


@dataclass(frozen=True)
class NodeDecoder:
    """`encoding` is that of the strings that carry no encoding mark."""

    encoding: str

    def decode_value(self, node: Any) -> RValue:
        node = node.referenced_object or node
        node_type = node.info.type.name
        if node_type in ("SYM", "LANG"):
            code = self._format_code(node)
            return RValue(None if code == _NULL_SLOT else code)
        if node_type == "ALTREP":
            class_info, state, attribute_list = node.value
            return RValue(self._expand_altrep(class_info, state), self.decode_tags(attribute_list))
        if node_type not in (*_ATOMIC_TYPES, "STR", "VEC", "EXPR", "LIST", "S4"):
            return RValue()
        attributes, data = self.decode_tags(node.attributes), node.value
        if node_type == "LIST":
            names, data = zip(*self._iterate_cells(node), strict=True)
            if any(names):
                attributes["names"] = RValue(np.array(names, object))
        if node_type == "STR":
            data = np.array([self._decode_string(item) for item in data], object)
        elif node_type in ("VEC", "EXPR", "LIST"):
            data = self._decode_items(data, RValue(None, attributes))
        return RValue(data, attributes)

    def decode_tags(self, node: Any, noun: str = "attribute") -> dict[str, RValue]:
        """Decode a pairlist by tag. `noun` names its items in errors."""
        values = {}
        for name, item in self._iterate_cells(node):
            with prefix_errors(f"{noun} {name!r}"):
                values[name] = self.decode_value(item)
        return values

    def _decode_items(self, nodes: Any, parent: RValue) -> list[RValue]:
        noun = "column" if "data.frame" in parent.classes else "element"
        names, items = parent.get_attribute("names"), []
        for index, node in enumerate(nodes):
            with prefix_errors(f"{noun} {(names[index] if names else None) or index!r}"):
                items.append(self.decode_value(node))
        return items

    def _iterate_cells(self, node: Any) -> Iterator[tuple[str, Any]]:
        while node is not None and node.info.type.name in ("LIST", "LANG"):
            yield self._format_code(node.tag) if node.tag else "", node.value[0]
            node = node.value[1]

    def _decode_string(self, node: Any) -> str | bytes | None:
        content, flags = node.value, node.info.gp
        if content is None or flags & _BYTES_FLAG:
            return content
        if flags & _LATIN1_FLAG:
            return codecs.charmap_decode(content, "strict", _LATIN1_TABLE)[0]  # type: ignore[arg-type]
        encoding = "utf-8" if flags & _UTF8_FLAG else self.encoding
        try:
            return content.decode(encoding)
        except UnicodeDecodeError:
            hint = (
                "R marked it as UTF-8, so convert it in R with iconv()"
                if flags & _UTF8_FLAG
                else 'pass the encoding of the R session that wrote it, such as encoding="cp1252"'
            )
            raise ValueError(f"{content[:60]!r} is not valid {encoding}; {hint}") from None

    def _expand_altrep(self, class_info: Any, state: Any) -> Any:
        """Expand one of R's compact representations. rdata's own expansion has wrong values."""
        class_name = self._format_code(class_info.value[0])
        if class_name in ("compact_intseq", "compact_realseq"):
            length, start, step = state.value
            values = start + step * np.arange(int(length))
            return values.astype(np.int32 if class_name == "compact_intseq" else np.float64)
        if class_name.startswith("wrap_"):
            return self.decode_value(state.value[0]).data
        if class_name == "deferred_string":
            numbers, options = map(self.decode_value, state.value)
            decimal_mark = next(iter(options.get_attribute("OutDec")), ".")
            return _format_numbers(numbers.data, int(options.data[0]), decimal_mark)
        package = self._format_code(class_info.value[1].value[0])
        raise ValueError(
            f"only the R package {package} can expand the ALTREP class {class_name!r}; "
            f"save the object with version = 2"
        )

    def _format_code(self, root: Any) -> str:
        """Format a call with operators in prefix form and without data. Calls can nest deeply."""
        tokens, pending = [], [root]
        while pending:
            node = pending.pop()
            if isinstance(node, str):
                tokens.append(node)
            elif node.info.type.name != "LANG":
                tokens.append(self._format_leaf(node.referenced_object or node))
            else:
                (_, function), *arguments = self._iterate_cells(node)
                call_tokens = [function, "("]
                for index, (name, argument) in enumerate(arguments):
                    call_tokens += [", " if index else "", f"{name} = " if name else "", argument]
                pending += [")", *reversed(call_tokens)]
        return "".join(tokens)

    def _format_leaf(self, node: Any) -> str:
        node_type = node.info.type.name
        if node_type == "SYM":
            return str(self._decode_string(node.value))
        if node_type not in (*_ATOMIC_TYPES, "STR") or len(node.value) != 1:
            return "..."
        if node_type == "STR":
            text = self._decode_string(node.value[0])
            return "NA" if text is None else f'"{text!s}"'
        return "NA" if np.ma.is_masked(node.value) else str(node.value[0]).upper()


def _format_numbers(numbers: np.ndarray, scipen: int, decimal_mark: str) -> np.ndarray:
    """Return R's `as.character` of integers or doubles, with None for NA."""
    if numbers.dtype.kind == "i":
        return np.array([None if n is None else str(n) for n in numbers.tolist()], object)
    texts = np.array(
        [deparse_number(n, scipen=scipen).replace(".", decimal_mark) for n in numbers.tolist()],
        object,
    )
    is_nan = texts == "NA"
    texts[is_nan] = "NaN"
    texts[is_nan & (numbers.view(np.uint64) & 0xFFFFFFFF == _NA_PAYLOAD)] = None
    return texts
