"""What the benchmarks share: how they time a call, stop a peer and write figures."""
