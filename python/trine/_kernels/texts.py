"""The texts of `raise` and `print`, whose numbers may be known only when the kernel runs."""

import ast
from collections.abc import Callable, Iterator
from typing import Any

from .._core import tracing
from .surroundings import Listed, watched
from .values import handle_of, is_traced

Evaluate = Callable[[ast.expr], Any]


def _parts(node: ast.expr, evaluate: Evaluate) -> Iterator[tuple[ast.expr, Any]]:
    """Each is a string or a traced value, with its syntax."""
    if isinstance(node, ast.JoinedStr):
        for part in node.values:
            yield from _parts(part, evaluate)
        return
    value = evaluate(node.value if isinstance(node, ast.FormattedValue) else node)
    if is_traced(value):
        yield node, value
    elif not isinstance(node, ast.FormattedValue):
        yield node, watched(str, value)
    else:
        shown = {ord("r"): repr, ord("s"): str, ord("a"): ascii}.get(node.conversion)
        layout = message_of(node.format_spec, evaluate) if node.format_spec else ""
        yield node, watched(format, watched(shown, value) if shown else value, layout)


def message_of(node: ast.expr, evaluate: Evaluate) -> str:
    """What is known only at run time is shown by its source."""

    def source(part: ast.expr) -> str:
        return f"{{{ast.unparse(part.value if isinstance(part, ast.FormattedValue) else part)}}}"

    return "".join(
        value if isinstance(value, str) else source(part) for part, value in _parts(node, evaluate)
    )


def print_call(call: ast.Call, evaluate: Evaluate, options: dict[str, Any]) -> None:
    texts: list[str] = [""]
    values: list[tracing.Value] = []

    def add(value: Any) -> None:
        if isinstance(value, tuple):
            is_list = isinstance(value, Listed)
            add("[" if is_list else "(")
            for place, item in enumerate(value):
                add(", " if place else "")
                add(item if is_traced(item) else watched(repr, item))
            add("]" if is_list else ",)" if len(value) == 1 else ")")
        elif is_traced(value):
            values.append(handle_of(value))
            texts.append("")
        else:
            texts[-1] += value

    separator, end = (options.get(name) for name in ("sep", "end"))
    if options.keys() - {"sep", "end", "flush"} or not all(
        isinstance(each, str | None) for each in (separator, end)
    ):
        raise TypeError("in a kernel, the options of print are flush, and strings for sep and end")
    for place, argument in enumerate(call.args):
        add("" if place == 0 else " " if separator is None else separator)
        for part, value in _parts(argument, evaluate):
            if is_traced(value) and isinstance(part, ast.FormattedValue) and part.format_spec:
                raise TypeError("a kernel prints its numbers in full; leave out the format after the colon")
            add(value)
    add("\n" if end is None else end)
    tracing.print(texts, values)
