"""The distances of all pairs of 25,000 random points on a sphere, or of as many as the argument says."""

import sys

import trine as tr

count = int(sys.argv[1]) if len(sys.argv) > 1 else 25_000
points = tr.random.default_rng(0).standard_normal((count, 3), dtype=tr.float32)
points /= tr.linalg.vector_norm(points, axis=1, keepdims=True)

distances = tr.spatial.pdist(points)
print(f"distances on {points.device}: {distances.size} pairs, mean {distances.mean():.2f}")
