"""Compares the runs of a program, and makes a failing one as short as it can be."""

import re
import sys
import traceback
import warnings

import pytest
from oracle import assert_same

import trine as tr

from ..checking import Disagreement
from .runs import as_written, in_numpy, one_at_a_time


def _attempt(comparison, lines, run, code, *arguments):
    try:
        return run(code, *arguments)
    except Exception as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == code.co_filename]
        line = lines[frames[0].lineno - 1].strip() if frames else ""
        raise Disagreement(f"{comparison} ({type(error).__name__})", f"`{line}`, {error}") from error


def _compare(comparison, lines, readings, expected, signed_zeros):
    for (number, got), (_, want) in zip(readings, expected, strict=True):
        if (got.shape, got.dtype) == (want.shape, want.dtype) and got.tobytes() == want.tobytes():
            continue
        try:
            assert_same(tr.asarray(got), want, f"{got.dtype}{list(got.shape)}", signed_zeros)
        except (AssertionError, pytest.fail.Exception) as difference:
            raise Disagreement(comparison, f"`{lines[number - 1].strip()}`, {difference}") from None


def check(program):
    """Raises the first `Disagreement`, or gives the values that the program read."""
    lines = program.splitlines()
    # The first line holds the seed, so the traceback of a crash names it.
    code = compile(program, f"<{lines[0]}>", "exec")
    stepwise, noted = _attempt("one at a time", lines, one_at_a_time, code)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        expected = _attempt("against NumPy", lines, in_numpy, code, noted)
    _compare("against NumPy", lines, stepwise, expected, signed_zeros=False)
    written = _attempt("as written", lines, as_written, code)
    _compare("as written against one at a time", lines, written, stepwise, signed_zeros=True)
    return [values for _, values in written]


def _simpler(lines, place):
    """The program without one line, or with a shorter loop there."""
    before, after = lines[:place], lines[place + 1 :]
    yield before + after
    if loop := re.fullmatch(r"for i in range\((\d+)\):\n", lines[place]):
        while after and after[0].startswith(" "):
            after = after[1:]
        yield before + after
        count = int(loop[1])
        for fewer in sorted({1, count // 2, count * 7 // 8} - {0, count}):
            yield [*before, f"for i in range({fewer}):\n", *lines[place + 1 :]]


def _failure(lines, kind):
    try:
        kind.check("".join(lines))
    except Disagreement as failure:
        return failure
    except SyntaxError:
        pass
    return None


def shrink(program, failure, kind):
    """A program that cannot lose another line, and its own failure."""
    lines, previous = program.splitlines(keepends=True), None
    while lines != previous:
        previous = lines
        for place in reversed(range(1, len(lines))):
            for candidate in _simpler(lines, place) if place < len(lines) else []:
                if (found := _failure(candidate, kind)) and found.comparison == failure.comparison:
                    lines, failure = candidate, found
                    break
    return "".join(lines), failure


def report(program, failure, kind=sys.modules[__name__]):
    """Python source that repeats the failure of this module's `check`, when it is run in python/tests."""
    program, failure = shrink(program, failure, kind)
    comments = "".join(f"# {line}\n" for line in str(failure).splitlines())
    return f'{comments}from {kind.__name__} import check\n\ncheck("""{program}""")\n'
