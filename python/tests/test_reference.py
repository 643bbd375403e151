"""docs/reference is what python/tools/write_reference.py makes of today's headers and docstrings."""

import ast
import inspect
import re
import sys
from pathlib import Path

import pytest

import trine as tr

sys.path.append(str(Path(__file__).parents[1] / "tools"))
import read_headers
import write_reference

PAGES = write_reference.pages()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", "\n".join(PAGES.values()), re.MULTILINE | re.DOTALL)


def test_it_is_current():
    written = {path.name: path.read_text(encoding="utf-8") for path in write_reference.FOLDER.iterdir()}
    stale = sorted(name for name in written | PAGES if written.get(name) != PAGES.get(name))
    assert stale == [], "run python/tools/write_reference.py"


def test_the_index_has_every_public_name():
    modules = [x for x in vars(tr).values() if inspect.ismodule(x) and "._" not in x.__name__]
    names = {name for name in vars(tr) if not name.startswith("_") and not inspect.ismodule(vars(tr)[name])}
    for module in [*modules, tr.sparse.linalg, tr.lib.stride_tricks]:
        own = [name for name in module.__all__ if not inspect.ismodule(getattr(module, name))]
        if module.__name__ != "trine.dask":
            names.update(f"{module.__name__.removeprefix('trine.')}.{name}" for name in own)
    assert names - set(re.findall(r"`([\w.]+)`", PAGES["README.md"])) == set()


def test_python_signatures_parse_and_have_docstrings():
    functions = [
        x for code in blocks("python") for x in ast.parse(code).body if isinstance(x, ast.FunctionDef)
    ]
    assert len(functions) > 500
    assert [function.name for function in functions if not ast.get_docstring(function)] == []


def test_no_body_of_a_cpp_function_shows():
    lines = [line for code in blocks("cpp") for line in code.splitlines()]
    assert [line for line in lines if re.search(r"^[^/]*\b(return |private:)|//blank", line)] == []


def test_only_public_declarations_are_read():
    header = """
        namespace trine::linalg {
        namespace detail { void hidden(); }
        /// A class.
        template <class T> class Box {
          /// Not this.
          int size_ = 0;
         public:
          Box(int size) noexcept : size_(size) {}
          std::vector<int> sides = {1, 2};  ///< In metres.
        };
        inline Array twice(Array x, Options options = {}) { return x + x; }
        }"""
    (paragraph,) = read_headers.paragraphs(read_headers.TOKEN.findall(header))
    assert paragraph.names == ["linalg.Box", "linalg.twice"]
    assert paragraph.lines == [
        "/// A class.",
        "template <class T> class Box {",
        " public:",
        "  Box(int size) noexcept;",
        "  std::vector<int> sides = {1, 2};  ///< In metres.",
        "};",
        "Array twice(Array x, Options options = {});",
    ]


def test_a_header_without_a_page_is_refused(monkeypatch):
    monkeypatch.delitem(write_reference.TOPICS, "mpi")
    with pytest.raises(SystemExit, match="'mpi'"):
        write_reference.pages()
