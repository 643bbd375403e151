"""A case's statement in C++. The two languages have the same names, so most need only other punctuation."""

import ast
import json

from .catalogue import Case
from .inputs import WRITTEN, arrays_in, inputs_of

OPERATORS = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Mod: "%"},
    **{ast.Gt: ">", ast.Lt: "<", ast.Eq: "=="},
}
RENAMED = {
    **{"amax": "max", "amin": "min", "around": "round", "concatenate": "concat", "delete": "delete_"},
    **{"outer": "linalg::outer", "cross": "linalg::cross", "diagonal": "linalg::diagonal"},
    **{"trace": "linalg::trace", "identity": "eye", "array": "copy", "unique": "unique_values"},
    **{"cumsum": "cumulative_sum", "cumprod": "cumulative_prod"},
}
METHODS = {"accumulate", "at", "outer", "reduce", "reduceat"}
# From this argument on, C++ takes one list.
FIRST_LISTED = {"broadcast_arrays": 0, "einsum": 1, "ix_": 0, "meshgrid": 0}
AXIS_BY_NAME = {"argsort", "cumprod", "cumsum", "nancumprod", "sort"}


def _is_integer(node: ast.expr) -> bool:
    names = [part.id for part in ast.walk(node) if isinstance(part, ast.Name)]
    return all(isinstance(inputs_of(900, 0)(name), int) for name in names)


def _list(nodes: list[ast.expr]) -> str:
    return ", ".join(map(_translate, nodes))


def _call(function: str, arguments: list[ast.expr], keywords: list[ast.keyword]) -> str:
    options = ", ".join(f".{each.arg} = {_translate(each.value)}" for each in keywords)
    return f"{function}({', '.join(filter(None, [_list(arguments), options and f'{{{options}}}']))})"


def _translate(node: ast.AST) -> str:
    match node:
        case ast.Constant(value):
            return json.dumps(value) if value not in (None, ...) else "ellipsis" if value else "newaxis"
        case ast.Name(name):
            return name
        case ast.Attribute(value, "T"):
            return f"transpose({_translate(value)})"
        case ast.Attribute(ast.Name("rng"), name):
            return f"rng.{name}"
        case ast.Attribute():
            name = ast.unparse(node).removeprefix("np.").removeprefix("lib.stride_tricks.")
            return "trine::" + RENAMED.get(name, name.replace(".", "::"))
        case ast.Call(ast.Attribute(ast.Attribute(ast.Name("np"), name), method), arguments) if (
            method in METHODS and name != "linalg"
        ):
            if method == "at":
                arguments = [arguments[0], ast.List([arguments[1]]), *arguments[2:]]
            return f"ufunc::{method}(ufunc::Function::{name}, {_list(arguments)})"
        case ast.Call(ast.Attribute(ast.Name("np"), name) as function, arguments, keywords):
            if name in FIRST_LISTED:
                arguments = [*arguments[: FIRST_LISTED[name]], ast.List(arguments[FIRST_LISTED[name] :])]
            if name in AXIS_BY_NAME and len(arguments) == 2:
                arguments, keywords = arguments[:1], [ast.keyword("axis", arguments[1])]
            return _call(_translate(function), arguments, keywords)
        case ast.Subscript(ast.Call() as call, ast.Constant(place)):
            return f"part_of({_translate(call)}, {place})"
        case ast.Call(ast.Attribute(value, "reshape"), extents):
            return f"reshape({_translate(value)}, {{{_list(extents)}}})"
        case ast.Call(function, arguments, keywords):
            return _call(_translate(function), arguments, keywords)
        case ast.BinOp(left, ast.MatMult(), right):
            return _call("matmul", [left, right], [])
        case ast.BinOp(left, ast.FloorDiv(), right) if not _is_integer(node):
            return _call("floor_divide", [left, right], [])
        case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
            return f"({_translate(left)} {OPERATORS.get(type(operator), '/')} {_translate(right)})"
        case ast.UnaryOp(ast.USub(), operand):
            return f"-{_translate(operand)}"
        case ast.List(items) | ast.Tuple(items):
            return f"{{{_list(items)}}}"
        case ast.Slice(start, stop, step):
            ends = ["std::nullopt" if end is None else _translate(end) for end in (start, stop)]
            return f"Slice{{{', '.join(ends)}, {_translate(step) if step else 1}}}"
        case ast.Subscript(value, subscript):
            return f"{_translate(value)}[{_translate(subscript)}]"
        case ast.Assign([ast.Subscript(target, subscript)], value):
            return f"assign_at({_translate(target)}, {{{_translate(subscript)}}}, {_translate(value)})"
        case ast.Expr(value):
            return _translate(value)
    raise ValueError(f"`{ast.unparse(node)}` has no translation; give its case a C++ spelling")


def _input(name: str) -> str:
    value = inputs_of(900, 0)(name)
    if len(arrays_in(value)) > 1:
        return f'sparse_input("{name}")'
    return f'inputs.at("{name}")' + ".item<std::int64_t>()" * isinstance(value, int)


def names_in(case: Case) -> list[str]:
    """Those of its inputs."""
    names = {node.id for node in ast.walk(ast.parse(case.ours)) if isinstance(node, ast.Name)}
    return sorted(name for name in names if inputs_of(900, 0)(name) is not None)


def source_of(cases: list[Case]) -> str:
    """It has a line for each case, and numbers them in this order."""
    lines = []
    for number, case in enumerate(cases):
        names = names_in(case)
        statement = case.cpp or _translate(ast.parse(case.ours).body[0])
        written = next((name for name in WRITTEN if name in names), None)
        body = f"{statement}; return {written};" if written else f"return {statement};"
        reads = "".join(f"const auto {name} = {_input(name)}; " for name in names)
        generator = "auto rng = random::default_rng(0); " * ("rng." in statement)
        lines.append(
            f"static void case{number}(long calls) {{ "
            f"{reads}{generator}run_often(calls, [&] {{ {body} }}); }}"
        )
    table = ", ".join(f"case{number}" for number in range(len(cases)))
    return "\n".join(
        [
            '#include "harness.hpp"\nnamespace trine::sweep {',
            *lines,
            f"void run(int number, long calls) {{ std::array{{{table}}}.at(number)(calls); }}",
            "}",
        ]
    )
