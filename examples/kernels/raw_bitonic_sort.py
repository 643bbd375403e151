"""Existing CUDA C, with shared memory and barriers: each block sorts one row."""

import trine as tr

bitonic_sort = tr.RawKernel(
    r"""
    __global__ void sort_rows(float* rows, int length) {
      extern __shared__ float items[];
      float* row = rows + size_t(blockIdx.x) * length;
      for (int i = threadIdx.x; i < length; i += blockDim.x) items[i] = row[i];
      for (int run = 2; run <= length; run *= 2) {
        for (int gap = run / 2; gap > 0; gap /= 2) {
          __syncthreads();
          for (int pair = threadIdx.x; pair < length / 2; pair += blockDim.x) {
            const int low = 2 * pair - pair % gap;
            const float a = items[low], b = items[low + gap];
            if ((a > b) == ((low & run) == 0)) {
              items[low] = b;
              items[low + gap] = a;
            }
          }
        }
      }
      __syncthreads();
      for (int i = threadIdx.x; i < length; i += blockDim.x) row[i] = items[i];
    }
    """,
    "sort_rows",
)


def sort_rows(rows: tr.Array) -> None:
    """In place. A row's length must be a power of two."""
    count, length = rows.shape
    bitonic_sort(
        (count,), (min(max(length // 2, 1), 1024),), (rows, length), shared_mem=length * rows.itemsize
    )


if __name__ == "__main__":
    rows = tr.random.default_rng(0).random((100, 4096), dtype=tr.float32)
    expected = tr.sort(rows)
    sort_rows(rows)
    print(f"sorted on {rows.device}: {tr.array_equal(rows, expected)}")
