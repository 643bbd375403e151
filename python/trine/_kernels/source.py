"""Finds a function's syntax tree.

A file may have been edited since it was imported, and a function may have been given other code. So a
definition counts only if it compiles to the very code that the function runs.
"""

import __future__

import ast
import cmath
import contextlib
import functools
import linecache
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType
from weakref import WeakKeyDictionary

Definition = ast.FunctionDef | ast.Lambda


def _first_line(node: Definition) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])


def parameter_names(node: Definition) -> list[str]:
    return [parameter.arg for parameter in node.args.posonlyargs + node.args.args + node.args.kwonlyargs]


def _defines(node: Definition, code: CodeType) -> bool:
    return (
        _first_line(node) == code.co_firstlineno
        and getattr(node, "name", "<lambda>") == code.co_name
        and tuple(parameter_names(node)) == code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    )


def _comparable(constant: object) -> object:
    """The constant, or if it holds NaN, which equals nothing, something that stands for it."""
    if isinstance(constant, tuple | frozenset):
        return type(constant)(map(_comparable, constant))
    if isinstance(constant, float | complex) and cmath.isnan(constant):
        return (..., repr(constant))
    return _placeless(constant) if isinstance(constant, CodeType) else constant


def _placeless(code: CodeType) -> CodeType:
    """Equal for codes that differ only in where they stand."""
    constants = list(map(_comparable, code.co_consts))
    # IPython's copy of a cell has a newline for each form feed or line separator in a docstring.
    if constants and isinstance(constants[0], str):
        constants[0] = " ".join(constants[0].split())
    return code.replace(co_consts=tuple(constants), co_firstlineno=1, co_linetable=b"")


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield each
            yield from _codes_in(each)


def _compiled(statements: list[ast.stmt], flags: int) -> list[CodeType]:
    flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    return list(_codes_in(compile(ast.Module(statements, []), "<kernel>", "exec", flags, dont_inherit=True)))


class _Text:
    """One version of a file, or one cell of a notebook."""

    def __init__(self, text: str, flags: int) -> None:
        self._text = text
        self._flags = flags
        self._tree = ast.parse(text)
        self.definitions = [node for node in ast.walk(self._tree) if isinstance(node, Definition)]
        self._whole = _compiled(self._tree.body, flags)
        self._rewritten: list[CodeType] = []

    def compilations(self, function: FunctionType) -> Iterator[Iterable[CodeType]]:
        """Its functions' codes, in each way in which the function may have been compiled."""
        yield self._whole
        file, loader = function.__code__.co_filename, function.__globals__.get("__loader__")
        # pytest rewrites assertions, with a module that it leaves among the globals.
        if rewriter := function.__globals__.get("@pytest_ar"):
            if not self._rewritten:
                tree = ast.parse(self._text)
                rewriter.rewrite_asserts(tree, self._text.encode(), file, getattr(loader, "config", None))
                self._rewritten = _compiled(tree.body, self._flags)
            yield self._rewritten
        # A notebook compiles one statement at a time, which changes how imported modules are called.
        yield (code for statement in self._tree.body for code in _compiled([statement], self._flags))
        # An import hook may instrument the code.
        if to_code := getattr(loader, "source_to_code", None):
            yield _codes_in(to_code(self._text.encode(), file))


_text = functools.lru_cache(maxsize=8)(_Text)


def _definition_in(lines: list[str], function: FunctionType) -> Definition | None:
    code = function.__code__
    wanted = _placeless(code)
    text = _text("".join(lines), code.co_flags & __future__.annotations.compiler_flag)
    for codes in text.compilations(function):
        same = [each for each in codes if each.co_name == code.co_name and _placeless(each) == wanted]
        if not same:
            continue
        nearest = min(same, key=lambda each: abs(each.co_firstlineno - code.co_firstlineno))
        found = [node for node in text.definitions if _defines(node, nearest)]
        if len(found) > 1:
            raise TypeError(f"several lambdas are on line {code.co_firstlineno}; give each a line of its own")
        return found[0] if found else None
    return None


def _read_definition(function: FunctionType) -> Definition:
    code = function.__code__
    lines: list[str] = []
    # The lines that were read earlier may be those of the import, and so come first.
    for _ in range(2):
        lines = linecache.getlines(code.co_filename, function.__globals__)
        with contextlib.suppress(SyntaxError):
            if found := _definition_in(lines, function):
                return found
        linecache.checkcache(code.co_filename)
    if not lines:
        raise TypeError(f"the source of {code.co_name} cannot be found; define it in a file or a notebook")
    raise TypeError(
        f"the source of {code.co_name} in {code.co_filename} is not that of the code that Python runs; "
        "if the file has been edited, import it again"
    )


_found: WeakKeyDictionary[FunctionType, tuple[CodeType, Definition]] = WeakKeyDictionary()


def definition_of(function: FunctionType) -> Definition:
    if function not in _found or _found[function][0] is not function.__code__:
        _found[function] = (function.__code__, _read_definition(function))
    return _found[function][1]
