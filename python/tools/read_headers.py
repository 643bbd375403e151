"""Lists the public declarations of the C++ headers, with their comments, for write_reference.py.

The compiler's preprocessor expands the tables of operations and the other macros. What follows is no C++
parser: it cuts the text at semicolons and braces, which is enough for headers that clang-format has laid out.
"""

import os
import re
import subprocess
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "core" / "include"
INTERNAL = {"compiling", "detail", "tracing", "varying"}
# Users must name these, although they are declared in such a namespace.
EXPOSED = {"varying.Varying"}
BLANK = "//blank"  # The preprocessor drops empty lines, so they are marked with this comment.
TOKEN = re.compile(r"""//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|\s+|\w+|::|.""")
# Members that are public, but that a user has no reason to name.
PLUMBING = re.compile(r"^(~|ByName |friend (class|struct))|^[^=]*(detail::|tracing::Value)")
TYPE = re.compile(r"(?:class|struct|enum class|concept) (\w+)")


@dataclass
class Paragraph:
    """Declarations that have no empty line between them. A name is written as in Python: `linalg.solve`."""

    names: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)


def wrapped(code: str, indent: str = "") -> list[str]:
    """Breaks a long declaration between parameters, and around constraints."""
    glued = re.sub(r"(?<!,)(?<! &&)(?<! \|\|) (?!requires)", "\0", code)
    glued = re.sub(r"\[[^][]*]|<[^<>]*>", lambda match: match[0].replace(" ", "\0"), glued)
    lines = textwrap.wrap(glued, 106 - len(indent), break_long_words=False, break_on_hyphens=False)
    return [indent + "    " * (number > 0) + line.replace("\0", " ") for number, line in enumerate(lines)]


def preprocessed(headers: list[str]) -> list[str]:
    texts = [(INCLUDE / "trine" / f"{name}.hpp").read_text() for name in headers]
    source = re.sub(r"^#(pragma|include (?!.*_table\.h)).*", "", "\n@\n".join(texts), flags=re.MULTILINE)
    source = re.sub(r"^$", BLANK, source.replace("TRINE_API ", ""), flags=re.MULTILINE)
    for name in re.findall(r"#include <(.*)>", source):
        table = (INCLUDE / name).read_text()
        # Of a table's comments, only those inside its macros describe functions.
        table = re.sub(r"^/\*.*?\*/", "", table, flags=re.MULTILINE | re.DOTALL)
        source = source.replace(f"#include <{name}>", table)
    # The definition shows what only newer standard libraries get.
    flags = "-std=c++20 -E -P -CC -nostdinc -D__cpp_lib_mdspan -xc++ -"
    command = f"{os.environ.get('CXX', 'c++')} {flags}".split()
    done = subprocess.run(command, input=source, stdout=subprocess.PIPE, encoding="utf-8", check=True)
    return done.stdout.split("\n@\n")


def up_to_closing_brace(tokens: Iterator[str]) -> list[str]:
    inside, depth = [], 1
    for token in tokens:
        depth += (token == "{") - (token == "}")
        if depth == 0:
            break
        inside.append(token)
    return inside


def without_template(code: str) -> str:
    """A declaration without its template parameters and constraints, apart from which it starts as usual."""
    while (simpler := re.sub(r"(?<!operator)(?<!operator<)<[^<>]*>", "", code)) != code:
        code = simpler
    return re.sub(r"^(template +)?(requires ?\([^()]*\) )?", "", code)


def items(tokens: list[str]) -> Iterator[tuple[str, list[str] | None]]:
    """Each comment, label and declaration, with the tokens of its body if it is a namespace or a type."""
    rest, code, depth, is_trailing = iter(tokens), "", 0, False
    for token in rest:
        is_trailing = token == ";" or (is_trailing and "\n" not in token)
        depth += (token == "(") - (token == ")")
        if token.startswith(("//", "/*")):
            if not code.strip():
                yield re.sub("^// ", "///< ", token) if is_trailing else token, None
            continue
        if (token not in "{;:" or depth > 0) or (token == ":" and not re.fullmatch(r" ?(p\w+)", code)):
            code += token if not token.isspace() else "" if code.endswith((" ", "(")) else " "
            continue
        code = code.strip()
        plain = without_template(code)
        if token != "{":
            if code:
                yield code + token, None
        elif plain.startswith("namespace") or (TYPE.match(plain) and not plain.startswith("concept")):
            yield code, up_to_closing_brace(rest)
        elif re.search(r"\)( const| noexcept| ?&&?)*( : .*[)}])?$", code):
            up_to_closing_brace(rest)
            yield re.sub(r"(\)|noexcept) : .*", r"\1", code) + ";", None
        else:
            code += (
                " " * code.endswith("=") + "{" + " ".join("".join(up_to_closing_brace(rest)).split()) + "}"
            )
            continue
        code = ""


def tidy(code: str) -> str:
    """Drops what says nothing to a caller."""
    code = re.sub(r"\b(inline|friend) |\[\[nodiscard]] |template <class = void> ", "", code)
    code = re.sub(r"(, )?tracing::Place \w+( = tracing::Place::here\(\))?| = \[].*(?=;)", "", code)
    code = re.sub(r"(class \w+) : (public )?(detail|tracing)::.*", r"\1", code)
    return re.sub(r"\boperator (?=\W)", "operator", code).replace(" ,", ",").replace(" )", ")")


def declaration(code: str, body: list[str] | None, indent: str = "") -> list[str]:
    code = tidy(code)
    if body is None:
        return wrapped(code, indent)
    if code.startswith("enum"):
        text = " ".join("".join(token for token in body if not token.startswith("/*")).split(" "))
        if "//" not in text:
            return wrapped(f"{code} {{ {' '.join(text.split())} }};", indent)
        entries = [f"{indent}  {line.strip()}" for line in text.strip().splitlines()]
        return [f"{indent}{code} {{", *entries, indent + "};"]
    lines, is_public = [], without_template(code).startswith("struct")
    for member, inner in items(body):
        if member in ("public:", "protected:", "private:"):
            is_public = member == "public:"
            lines += [f"{indent} {member}"] * is_public
        elif is_public and not PLUMBING.search(member):
            add(lines, member, inner, indent + "  ")
        else:
            while lines and lines[-1].lstrip().startswith("/// "):
                lines.pop()
    inside = (
        re.sub(r"\n{3,}", "\n\n", "\n".join(lines))
        .replace("public:\n\n", "public:\n")
        .strip("\n")
        .splitlines()
    )
    return [f"{indent}{code} {{", *inside, indent + "};"] if inside else [f"{indent}{code} {{}};"]


def add(lines: list[str], code: str, body: list[str] | None, indent: str = "") -> None:
    if code == BLANK:
        lines.append("")
    elif code.startswith("///<"):
        lines[-1] += "  " + code
    elif not code.startswith("/"):
        lines += declaration(code, body, indent)
    elif not re.search("NOLINT|clang-format|// namespace", code):
        lines.append(indent + re.sub(r"^/\* (.*) \*/$", r"/// \1", code))


def declared_names(code: str) -> list[str]:
    plain = without_template(code)
    if plain.startswith("using ") and "=" not in plain:
        return re.findall(r"::(\w+)[,;]", plain)
    if "operator" in plain:
        return ["operators"]
    found = TYPE.match(plain) or re.search(r"(?<![\w:])(?!decltype|requires)(\w+)( =|[({])", plain)
    return [found[1]] if found else []


def paragraphs(tokens: list[str], scope: tuple[str, ...] = ()) -> Iterator[Paragraph]:
    current = Paragraph()
    for code, body in [*items(tokens), (BLANK, None)]:
        if code == BLANK or code.startswith(("/*", "namespace")):
            if current.names or (current.lines and not INTERNAL.intersection(scope)):
                yield current
            current = Paragraph()
        if code.startswith("namespace"):
            yield from paragraphs(body or [], (*scope, *code.split()[1].split("::")))
        elif code.startswith("/"):
            add(current.lines, code, body)
        else:
            names = [".".join([*scope[1:], name]) for name in declared_names(code)]
            is_forward = body is None and re.search(r"(class|struct) \w+;$|^using varying", code)
            if EXPOSED.intersection(names):
                names = [name.rpartition(".")[2] for name in names]
            elif is_forward or INTERNAL.intersection(scope) or re.search(r"\b(Array|Use)::\w+\S*\(", code):
                continue
            current.names += names
            add(current.lines, code, body)


def read(headers: list[str]) -> dict[str, list[Paragraph]]:
    """The paragraphs of each header, which is named without its suffix."""
    texts = zip(headers, preprocessed(headers), strict=True)
    return {name: list(paragraphs(TOKEN.findall(text))) for name, text in texts}
