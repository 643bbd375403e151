"""Runs the manual's samples, and follows its links. The `installed` suite has those for CMake and Meson."""

import ast
import functools
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import trine as tr

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(tr.__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
REFERENCE = sorted(ROOT.glob("docs/reference/*.md"))  # Its code is declarations, and not samples.
FENCED = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
ON_GPU = tr.default_device().name.startswith("cuda")


def samples(page, *kinds):
    return [code for kind, code in FENCED.findall(page.read_text()) if kind in kinds]


def each_page(*kinds, among=PAGES):
    pages = [page for page in among if not kinds or samples(page, *kinds)]
    return pytest.mark.parametrize("page", pages, ids=[str(page.relative_to(ROOT))[:-3] for page in pages])


@pytest.fixture
def run(tmp_path):
    tr.image.write(tmp_path / "in.jpg", np.zeros((8, 8, 3), np.uint8))

    def run(*command):
        # Open MPI must be told that root is meant.
        variables = os.environ | {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        done = subprocess.run(
            command, cwd=tmp_path, env=variables, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    return run


@each_page()
def test_no_sample_is_of_a_kind_that_nothing_runs(page):
    kinds = {kind for kind, _ in FENCED.findall(page.read_text())}
    assert kinds <= {"", "sh", "python", "python cuda", "c", "cpp", "cmake", "meson"}


@each_page("python")
def test_python(page, run, tmp_path):
    code = samples(page, "python", "python cuda" if ON_GPU else None)
    (tmp_path / "page.py").write_text("\n".join(["import numpy as np, trine as tr", *code]))
    run(sys.executable, "page.py")


def as_program(code, preamble):
    if "int main(" in code:
        return code
    lines = code.splitlines()
    includes = [line for line in lines if line.startswith("#include")]
    return "\n".join([*includes, preamble, "int main() {", *(x for x in lines if x not in includes), "}"])


def build(run, compiler, *arguments):
    linking = [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-ltrine"]
    run(compiler, *arguments, f"-I{ROOT}/core/include", "-Wall", "-Werror", "-Wno-unused", *linking)


@each_page("cpp")
def test_cpp(page, run, tmp_path):
    eigen = run("pkg-config", "--cflags", "eigen3").stdout.replace("-I", "-isystem").split()
    for code in samples(page, "cpp"):
        program = as_program(code, "#include <iostream>\n#include <trine/trine.hpp>\nusing namespace trine;")
        (tmp_path / "sample.cpp").write_text(program)
        with_mpi = "trine/mpi.hpp" in code
        if with_mpi and not shutil.which("mpicxx"):
            pytest.skip("there is no MPI")
        build(run, "mpicxx" if with_mpi else "c++", "-std=c++20", "sample.cpp", *eigen)
        run(*(["mpirun", "-n", "1"] if with_mpi else []), "./a.out")


@each_page("c")
def test_c(page, run, tmp_path):
    for code in samples(page, "c"):
        (tmp_path / "sample.c").write_text(as_program(code, "#include <stdio.h>\n#include <trine/trine.h>"))
        build(run, "cc", "-std=c99", "sample.c")
        assert run("./a.out").stderr == ""


@functools.cache
def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page(among=PAGES + REFERENCE)
def test_links_and_commands_exist(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCED.sub("", page.read_text()))
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
    commands = re.findall(r"^  ([a-z][\w-]*)", (ROOT / "dev").read_text().split("\nEND")[0], re.MULTILINE)
    assert set(re.findall(r"\./dev ([a-z][\w-]*)", page.read_text())) <= set(commands)
    assert page.parent.name != "docs" or f"({page.relative_to(ROOT)})" in PAGES[0].read_text()


def test_every_file_of_tests_is_a_suite():
    for folder, pattern in (("python/tests", "test_*.py"), ("tests", "[aip]*/*.cpp")):
        listed = (ROOT / folder / "meson.build").read_text()
        names = {file.stem.removeprefix("test_") for file in (ROOT / folder).glob(pattern)}
        assert {name for name in names if not re.search(rf"['/]{name}(\.cpp)?'", listed)} == set()


def test_the_stubs_are_those_of_the_extension():
    script = runpy.run_path(str(ROOT / "python/tools/write_stubs.py"))
    written, wanted = (ast.dump(ast.parse(text)) for text in (script["PATH"].read_text(), script["stubs"]()))
    assert written == wanted, "run python/tools/write_stubs.py"
