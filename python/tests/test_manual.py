"""Runs the manual's samples, and follows its links. A sample that is not run needs a reason below."""

import ast
import functools
import itertools
import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import trine as tr

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(tr.__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
REFERENCE = sorted(ROOT.glob("docs/reference/*.md"))  # Its code is declarations, and not samples.
FENCED = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
BACKEND = tr.default_device().name
ON_GPU = BACKEND.startswith("cuda")

# A sample's kind is what follows its opening fence. `LANGUAGE PATH` marks an excerpt of that file.
RUN = {"python", "cpp", "c", "sh"}
OTHER_KINDS = {
    "python cuda": "It needs a GPU, and is run where there is one.",
    "python peer": "It is another library's idiom, which needs that library and a GPU.",
    "text": "It is a diagram, or a program's output.",
}
# The suites `installed` and `nvcc` build these against an installed copy. See the scripts in tests/package.
RUN_WHEN_INSTALLED = {("building.md", "cmake"), ("building.md", "meson"), ("cpp.md", "cmake")}
# Each pattern matches lines of shell.
COMMANDS_NOT_RUN = {
    r"^\./dev ": "It builds the tree, and runs these tests or a benchmark. The command's name is checked.",
    r"^(sudo )?(apt|apt-get|pip) ": "It installs packages. The `wheel` suite does so with Trine's own.",
    r"^meson setup ": "It is a second build of the library. The `installed` suite installs the first.",
    r"python/tools/write_": "It rewrites the tree. Other tests run its script, and compare.",
    r" -m random_programs ": "It is a long search. The `random_programs` suite runs fewer seeds.",
    r" array_api_tests$": "It needs a checkout of another project.",
}


def samples(page, *kinds):
    return [code for kind, code in FENCED.findall(page.read_text()) if kind in kinds]


def each_page(*kinds, among=PAGES):
    pages = [page for page in among if not kinds or samples(page, *kinds)]
    return pytest.mark.parametrize("page", pages, ids=[str(page.relative_to(ROOT))[:-3] for page in pages])


@pytest.fixture
def run(tmp_path):
    tr.image.write(tmp_path / "in.jpg", np.zeros((8, 8, 3), np.uint8))

    def run(*command, **variables):
        # Open MPI must be told that root is meant, and that there may be more ranks than cores.
        variables |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        variables |= {"OMPI_MCA_rmaps_base_oversubscribe": "1"}
        variables |= {"PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe"}
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    return run


def unchecked_samples(name, text):
    """The first line of each sample that nothing runs, that has no reason, and that is no true excerpt."""
    # What is left of a fence was indented, or written in some other way that FENCED does not find.
    found = re.findall(r"^.*(?:```|~~~).*$", FENCED.sub("", text), re.MULTILINE)
    for kind, code in FENCED.findall(text):
        source = ROOT / kind.partition(" ")[2]
        is_excerpt = source.is_file() and " ".join(code.split()) in " ".join(source.read_text().split())
        if not (kind in RUN or kind in OTHER_KINDS or (name, kind) in RUN_WHEN_INSTALLED or is_excerpt):
            found.append(code.splitlines()[0])
    return found


@each_page()
def test_every_sample_is_run_or_has_a_reason(page):
    assert unchecked_samples(page.name, page.read_text()) == []


@pytest.mark.parametrize("fence", ["```", "```rust", "```cmake", "```python dev", "  ```python", "~~~python"])
def test_a_sample_that_nothing_runs_is_found(fence):
    assert unchecked_samples(
        "new.md", f"{fence}\nprint(1 / 0)\n{fence.rstrip('abcdefghijklmnopqrstuvwxyz ')}\n"
    )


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


def with_mdspan(program):
    """The program and its flags, with NVIDIA's copy of <mdspan> where the build's own test uses that."""
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    used = next(
        (shlex.split(x["command"]) for x in commands if x["file"].endswith("package/mdspan.cpp")), None
    )
    if used is None:
        pytest.skip("there is no <mdspan>")
    if "-std=c++2b" in used:
        return program, ["-std=c++2b"]
    program = re.sub(
        r"std::(?=mdspan|dextents|layout_)", "cuda::std::", program.replace("<mdspan>", "<cuda/std/mdspan>")
    )
    return program, ["-std=c++20", *(f"-isystem{b}" for a, b in itertools.pairwise(used) if a == "-isystem")]


@each_page("cpp")
def test_cpp(page, run, tmp_path):
    eigen = run("pkg-config", "--cflags", "eigen3").stdout.replace("-I", "-isystem").split()
    for code in samples(page, "cpp"):
        program = as_program(code, "#include <iostream>\n#include <trine/trine.hpp>\nusing namespace trine;")
        flags = ["-std=c++20"]
        if "<mdspan>" in code:
            program, flags = with_mdspan(program)
        (tmp_path / "sample.cpp").write_text(program)
        with_mpi = "trine/mpi.hpp" in code
        if with_mpi and not shutil.which("mpicxx"):
            pytest.skip("there is no MPI")
        build(run, "mpicxx" if with_mpi else "c++", *flags, "sample.cpp", *eigen)
        printed = run(*(["mpirun", "-n", "1"] if with_mpi else []), "./a.out").stdout
        if promised := re.findall(r"// prints (.*)", code):
            assert printed.splitlines() == promised


@each_page("c")
def test_c(page, run, tmp_path):
    for code in samples(page, "c"):
        (tmp_path / "sample.c").write_text(as_program(code, "#include <stdio.h>\n#include <trine/trine.h>"))
        build(run, "cc", "-std=c99", "sample.c")
        assert run("./a.out").stderr == ""


def script_of(page):
    lines = "".join(samples(page, "sh")).replace("\\\n", "").splitlines()
    kept = [line for line in lines if not any(re.search(pattern, line) for pattern in COMMANDS_NOT_RUN)]
    return "\n".join(kept).replace("TRINE_BACKEND=cuda", f"TRINE_BACKEND={BACKEND}")


def lay_out_for_shell(folder, page):
    """Gives the commands the files that they name, and pkg-config files that point to the build."""
    packages = folder / ".local/lib/pkgconfig"
    packages.mkdir(parents=True)
    for name in ("trine", "trine-reference"):
        flags = f"Cflags: -I{ROOT}/core/include\nLibs: -L{BUILD} -Wl,-rpath,{BUILD} -l{name}"
        (packages / f"{name}.pc").write_text(f"Name: {name}\nDescription:\nVersion: 0\n{flags}\n")
    programs = [code for each in (page, PAGES[0]) for code in samples(each, "cpp") if "int main(" in code]
    (folder / "app.cpp").write_text(programs[0])
    (folder / "app.py").write_text("import trine as tr\nprint(tr.sum(tr.sin(tr.arange(5000.0))))")
    (folder / "app").symlink_to(BUILD / "examples/sine_sum")
    shutil.copy(ROOT / "examples/sine_sum.c", folder / "app.c")
    shutil.copy(ROOT / "examples/backend/vault.cpp", folder)
    path = os.pathsep.join([str(BUILD / "tools"), str(Path(sys.executable).parent), os.environ["PATH"]])
    return {"HOME": str(folder), "PATH": path, "PKG_CONFIG_PATH": str(packages)}


@each_page(among=[page for page in PAGES if script_of(page)])
def test_shell(page, run, tmp_path):
    script, variables = script_of(page), lay_out_for_shell(tmp_path, page)
    for command in ("trine", "mpicxx"):
        if re.search(rf"^{command} ", script, re.MULTILINE) and not shutil.which(
            command, path=variables["PATH"]
        ):
            pytest.skip(f"there is no {command}")
    # By itself, -e passes over a failure on the left of &&.
    run("bash", "-ec", script.replace(" && ", "; "), **variables)


def test_every_reason_is_still_needed():
    lines = [line for page in PAGES for code in samples(page, "sh") for line in code.splitlines()]
    assert [x for x in COMMANDS_NOT_RUN if not any(re.search(x, line) for line in lines)] == []
    assert [kind for kind in OTHER_KINDS if not any(samples(page, kind) for page in PAGES)] == []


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
