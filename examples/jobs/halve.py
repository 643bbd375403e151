"""Halves the photographs of one folder into another. A bad file is reported, and the rest are done."""

import sys
from pathlib import Path

import trine as tr

BATCH = 32  # as many as are decoded in parallel, and held in memory


def halve(path: Path, photo: tr.Array | tr.FileError, target: Path) -> bool:
    try:
        if isinstance(photo, tr.FileError):
            raise photo
        tr.image.write(target / path.name, tr.image.resize(photo, scale=0.5))
    except (ValueError, TypeError) as error:
        print(f"\r{path.name} is left out: {error}", file=sys.stderr)
        return False
    return True


if len(sys.argv) != 3:
    sys.exit("usage: halve.py FOLDER NEW_FOLDER")
source, target = map(Path, sys.argv[1:])
paths = sorted(path for path in source.iterdir() if not path.is_dir())
target.mkdir(parents=True, exist_ok=True)
if target.samefile(source):
    sys.exit("halve: the photographs would be overwritten")

halved = 0
for start in range(0, len(paths), BATCH):
    for done, photo in enumerate(tr.image.read_many(paths[start : start + BATCH]), start + 1):
        halved += halve(paths[done - 1], photo, target)
        print(f"\r[{'#' * (30 * done // len(paths)):30}] {done}/{len(paths)}", end="", file=sys.stderr)
print(file=sys.stderr)
print(f"halved on {tr.default_device()}: {halved} of {len(paths)} files")
sys.exit(halved < len(paths))
