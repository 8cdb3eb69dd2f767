"""Parsing regular rows of numbers in compiled code, which releases the GIL."""

import numpy as np

from gpuhic.backends.jit import compiled_in_place, compiled_inline

_NEWLINE, _TAB, _SPACE, _QUOTE, _POINT, _COMMA, _SEMICOLON, _PLUS, _MINUS = b'\n\t ".,;+-'
_ZERO, _A, _E, _N = b"0aen"
_LOWER_CASE = 0x20
_POWERS_OF_TEN = 10.0 ** np.arange(60)
_MOST_DIGITS = 10**17  # Later digits would overflow, and are beyond a float's precision.
_ONE = np.uint64(1)  # Unsigned offsets spare Numba its check for negative ones.


def parse_rows(lines: str, separator: str | None, width: int) -> np.ndarray | None:
    """A float64 row for each line that is not blank; None unless each has `width` numbers.

    An empty cell, `NA` and `NaN` are missing values. `separator` None is any run of spaces.
    """
    text = (lines if lines.endswith("\n") else lines + "\n").encode()
    if separator and lines.endswith(separator):
        return None  # The file may be cut short there.
    numbers = np.empty((count_lines(text), width))
    rows = _parse(np.frombuffer(text, np.uint8), ord(separator or "\0"), numbers)
    return numbers[:rows] if rows >= 0 else None


def count_lines(text: bytes) -> int:
    """Several times faster than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == _NEWLINE))


@compiled_in_place
def _parse(text: np.ndarray, separator: int, numbers: np.ndarray) -> int:
    """Returns how many rows were filled, or -1."""
    at, row, column, filled = np.uint64(0), 0, 0, 0
    width = numbers.shape[1]
    point = _COMMA if separator == _SEMICOLON else _POINT
    while at < np.uint64(len(text)):
        start = _after_blanks(text, at, separator)
        value, stop = _number(text, start, point)
        at = _after_blanks(text, stop, separator)
        if stop > start:
            if column >= width:
                return -1
            filled += 1
        if column < width:
            numbers[row, column] = value
        if separator or stop > start:
            column += 1
        if text[at] == _NEWLINE:
            if filled and column < width:
                return -1
            row, column, filled = row + (filled > 0), 0, 0
            at += _ONE
        elif separator and text[at] == separator:
            at += _ONE
        elif separator or at == stop:
            return -1
    return row


@compiled_inline
def _after_blanks(text: np.ndarray, at: np.uint64, separator: int) -> np.uint64:
    while text[at] == _SPACE or text[at] == _QUOTE or (text[at] == _TAB and separator != _TAB):
        at += _ONE
    return at


@compiled_inline
def _number(text: np.ndarray, start: np.uint64, point: int) -> tuple[float, np.uint64]:
    """The number at `start` and where it stops, which is `start` if there is none."""
    at = start + _ONE if text[start] == _MINUS else start
    digits = places = exponent = 0
    while _ZERO <= text[at] <= _ZERO + 9 and digits < _MOST_DIGITS:
        digits = 10 * digits + (int(text[at]) - _ZERO)
        at += _ONE
    if at == start or text[at - _ONE] == _MINUS:
        if text[start] | _LOWER_CASE == _N and text[at + _ONE] | _LOWER_CASE == _A:
            at += _ONE + _ONE
            return np.nan, at + _ONE if text[at] | _LOWER_CASE == _N else at
        return np.nan, start
    if text[at] == _POINT or text[at] == point:
        at += _ONE
        while _ZERO <= text[at] <= _ZERO + 9:
            if digits < _MOST_DIGITS:
                digits, places = 10 * digits + (int(text[at]) - _ZERO), places + 1
            at += _ONE
    if text[at] | _LOWER_CASE == _E:
        sign = text[at + _ONE]
        first = at = at + _ONE + np.uint64(sign in (_PLUS, _MINUS))
        while _ZERO <= text[at] <= _ZERO + 9 and exponent < len(_POWERS_OF_TEN):
            exponent = 10 * exponent + (int(text[at]) - _ZERO)
            at += _ONE
        if at == first:
            return np.nan, start
        places += exponent if sign == _MINUS else -exponent
    if abs(places) >= len(_POWERS_OF_TEN):
        return np.nan, start
    value = digits / _POWERS_OF_TEN[places] if places > 0 else digits * _POWERS_OF_TEN[-places]
    return -value if text[start] == _MINUS else value, at
