"""All use of rdata's private names: its parser classes, extended to read whatever R writes.

The public `parse_data` recurses once per pairlist cell, so it overflows the stack on a long formula
or workspace. It also lacks several type codes, misreads nested byte code, and accepts a truncated
vector. This module imports rdata, so import it only when a file is read.
"""

from typing import Any

import numpy as np
from rdata.missing import R_FLOAT_NA
from rdata.parser import DEFAULT_ALTREP_MAP, RData, RObject, RObjectInfo, RObjectType
from rdata.parser._ascii import ParserASCII
from rdata.parser._binary import ParserBinary
from rdata.parser._parser import Parser
from rdata.parser._xdr import ParserXDR

# Type codes of the serialization format.
_PAIRLIST_CODES = frozenset({2, 3, 5, 6, 17})
_BYTECODE, _WEAK_REFERENCE, _RAW = 21, 23, 24
_CELL_CODES, _ATTRIBUTED_CELL_CODES = (2, 6), (239, 240)
_SHARED_CELL_REFERENCE, _SHARED_CELL_DEFINITION = 243, 244
# Codes that rdata lacks, mapped to a code with the same layout: a persistent name and a package
# to a namespace, the base namespace to the base environment, and an unbound value to NULL.
_EQUIVALENT_CODES = {247: 249, 248: 249, 250: 241, 252: 254}
_HAS_ATTRIBUTES, _HAS_TAG = 1 << 9, 1 << 10


def parse_stream(format_code: bytes, content: memoryview) -> RData:
    """Parse `content`, which follows the line `format_code`. ALTREP objects are not expanded."""
    classes: dict[bytes, Any] = {b"X": _XdrParser, b"A": _AsciiParser, b"B": _NativeParser}
    parser_class = classes[format_code]
    parser = parser_class(content, expand_altrep=False, altrep_constructor_dict=DEFAULT_ALTREP_MAP)
    return parser.parse_all()


def _create_node(flags: int) -> RObject:
    node_type = RObjectType(flags & 0xFF)
    has_attributes, has_tag = bool(flags & _HAS_ATTRIBUTES), bool(flags & _HAS_TAG)
    return RObject(RObjectInfo(node_type, False, has_attributes, has_tag, 0, 0), None, None)


class _ExtendedParser(Parser):
    file: Any
    _unread_flags: int | None = None

    def parse_int(self) -> int:
        flags, self._unread_flags = self._unread_flags, None
        return self._read_integer() if flags is None else flags

    def _read_integer(self) -> int:
        return super().parse_int()

    def _read_raw(self, length: int) -> bytes:
        return self.parse_string(length)

    def _parse_array(self, dtype: Any) -> Any:
        length = self.parse_int()
        if length < 0:
            raise NotImplementedError("a vector has more than 2^31 - 1 elements")
        return _check_length(self._parse_array_values(dtype, length), length)

    def parse_R_object(
        self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: Any = None
    ) -> RObject:
        references = [] if reference_list is None else reference_list
        flags = self.parse_int()
        if flags & 0xFF in _PAIRLIST_CODES:
            return self._parse_pairlist(flags, references)
        return self._parse_other_node(flags, references)

    def _parse_pairlist(self, flags: int, references: list[RObject]) -> RObject:
        """Parse nested cells with an explicit stack of the (cell, index) slots still to fill."""
        root: list[Any] = [None]
        pending = [(root, 0)]
        while True:
            cell, index = pending.pop()
            if flags & 0xFF in _PAIRLIST_CODES:
                node = _create_node(flags)
                if node.info.attributes:
                    node.attributes = self.parse_R_object(references)
                if node.info.tag:
                    node.tag = self.parse_R_object(references)
                node.value = [None, None]
                pending += [(node.value, 1), (node.value, 0)]
            else:
                node = self._parse_other_node(flags, references)
            cell[index] = node
            if not pending:
                return root[0]
            flags = self.parse_int()

    def _parse_other_node(self, flags: int, references: list[RObject]) -> RObject:
        code = flags & 0xFF
        if code not in (_BYTECODE, _WEAK_REFERENCE, _RAW):
            self._unread_flags = _EQUIVALENT_CODES.get(flags, flags)
            return super().parse_R_object(references)
        node = _create_node(flags)
        if code == _RAW:
            node.value = np.frombuffer(self._read_raw(self.parse_int()), np.uint8)
        elif code == _BYTECODE:
            self._skip_bytecode(references)
        else:
            references.append(node)
        if node.info.attributes:
            node.attributes = self.parse_R_object(references)
        return node

    def _skip_bytecode(self, references: list[RObject]) -> None:
        """Consume byte code. Its symbols and environments still enter `references`."""
        self.parse_int()  # The number of shared cells.
        code, pending_count = _BYTECODE, 0
        while True:
            if code == _SHARED_CELL_DEFINITION:
                _, code = self.parse_int(), self.parse_int()
            if code in _ATTRIBUTED_CELL_CODES:
                self.parse_R_object(references)
            if code == _SHARED_CELL_REFERENCE:
                self.parse_int()
            else:
                self.parse_R_object(references)  # Instructions, a cell's tag, or a constant.
            if code == _BYTECODE:
                pending_count += self.parse_int()
            elif code in _CELL_CODES + _ATTRIBUTED_CELL_CODES:
                pending_count += 2
            if not pending_count:
                return
            code, pending_count = self.parse_int(), pending_count - 1


def _check_length(values: Any, expected_length: int) -> Any:
    if len(values) != expected_length:
        raise EOFError(f"expected {expected_length} elements, found {len(values)}")
    return values


class _XdrParser(_ExtendedParser, ParserXDR):
    def _read_integer(self) -> int:
        return int.from_bytes(_check_length(self.file.read(4), 4), signed=True)

    def parse_string(self, length: int) -> bytes:
        return _check_length(self.file.read(length), length)


class _NativeParser(_ExtendedParser, ParserBinary):
    def parse_string(self, length: int) -> bytes:
        return _check_length(self.file.read(length), length)


class _AsciiParser(_ExtendedParser, ParserASCII):
    def _readline(self) -> str:
        line = self.file.readline()
        if not line.endswith("\n"):
            raise EOFError("the last line is incomplete")
        return line[:-1]

    def _read_integer(self) -> int:
        return int(self._readline())

    def _read_raw(self, length: int) -> bytes:
        return bytes(int(self._readline(), 16) for _ in range(length))

    def parse_double_array(self) -> Any:
        return self._read_doubles(self.parse_int())

    def parse_complex_array(self) -> Any:
        return self._read_doubles(2 * self.parse_int()).view(np.complex128)

    def _read_doubles(self, count: int) -> np.ndarray:
        return np.array([_parse_double(self._readline()) for _ in range(count)], np.float64)


def _parse_double(line: str) -> float:
    """Parse a decimal number, or the hexadecimal one that `ascii = NA` writes."""
    if line == "NA":
        return R_FLOAT_NA
    return float.fromhex(line) if "x" in line else float(line)
