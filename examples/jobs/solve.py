"""A 100x100 system: the sag of a chain of springs that is held at both ends, under an even load."""

import trine as tr

stiffness = 2 * tr.eye(100) - tr.eye(100, k=1) - tr.eye(100, k=-1)
sag = tr.linalg.solve(stiffness, tr.ones(100))
print(f"solve on {sag.device}: the middle sags by {sag.max():.6f}")
