"""Runs clang-tidy on the files named, except those that have passed since they were last compiled.

usage: tidy.py BUILD FILE...
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def tidy(command: dict[str, str], database: Path, flags: list[str]) -> bool:
    compiled = Path(command["directory"], command["output"])
    passed = compiled.with_suffix(".tidy")
    # The object file is newer than every header that it includes, so it stands for them all.
    inputs = (compiled, Path(".clang-tidy"))
    if passed.exists() and all(
        each.exists() and each.stat().st_mtime < passed.stat().st_mtime for each in inputs
    ):
        return True
    source = Path(command["directory"], command["file"]).resolve()
    done = subprocess.run(
        ["clang-tidy-22", "--quiet", "-p", database, *flags, source],
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        print(done.stdout + done.stderr, flush=True)
        return False
    passed.parent.mkdir(parents=True, exist_ok=True)
    passed.touch()
    return True


def main(build: Path, sources: set[Path]) -> int:
    # One command for each file, without the flag that only GCC knows.
    listed = json.loads((build / "compile_commands.json").read_text().replace(" -fno-gnu-unique", ""))
    commands = {Path(each["directory"], each["file"]).resolve(): each for each in listed}
    database = build / "lint"
    database.mkdir(exist_ok=True)
    (database / "compile_commands.json").write_text(json.dumps(list(commands.values())))
    # omp.h is among the compiler's own headers.
    own_headers = subprocess.getoutput(os.environ.get("CXX", "c++") + " -print-file-name=include")
    flags = ["--extra-arg=-Wno-unknown-warning-option", f"--extra-arg=-idirafter{own_headers}"]
    chosen = [command for source, command in commands.items() if source in sources]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(lambda command: tidy(command, database, flags), chosen)).count(False)
    print(f"clang-tidy: {failures} of {len(chosen)} files have findings")
    return int(failures > 0 or not chosen)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), {Path(name).resolve() for name in sys.argv[2:]}))
