// Long rows go to CUB one by one. Short ones would spend that time on launches, so they are all sorted at
// once: by a bitonic network in shared memory, and then by merging its runs.
#include <bit>
#include <utility>

#include "backends/cuda/routines/launch.cuh"

namespace trine::cuda {
namespace {

using std::int64_t;

constexpr int tile = 2048;
constexpr int tile_threads = 512;
constexpr int64_t shortest_for_radix = 100'000;

template <class Key>
struct Rows {
  Key* keys;
  int64_t* positions;  ///< May be null.
};

/// Sorts runs of `run` elements, a power of two, as many as fit a tile. Ties go by position, which makes it
/// stable; equal keys without positions cannot be told apart.
template <class Key, bool with_places>
__global__ void sort_runs(const Key* keys, Rows<Key> sorted, int64_t rows, int64_t length, int run) {
  __shared__ Key tile_keys[tile];
  __shared__ unsigned short places[tile];
  const int64_t runs_in_row = (length + run - 1) / run;
  for (int64_t first_run = blockIdx.x * int64_t{tile / run}; first_run < rows * runs_in_row;
       first_run += gridDim.x * int64_t{tile / run}) {
    // The network leaves out the runs past the last, and all that it can of a row's last run.
    const int64_t filled =
        runs_in_row > 1 ? length - first_run % runs_in_row * run : (rows - first_run) * run;
    const int longest = filled >= run ? run : 1 << (32 - __clz(static_cast<int>(filled) - 1));
    const int slots = runs_in_row > 1 ? longest : static_cast<int>(min(filled, int64_t{tile}));
    const auto for_each_slot = [&](const auto& visit) {
      for (int slot = threadIdx.x; slot < slots; slot += tile_threads) {
        const int64_t number = first_run + slot / run;
        const int64_t row = runs_in_row == 1 ? number : number / runs_in_row;
        const int64_t start = (number - row * runs_in_row) * run;
        const int64_t column = start + (slot & (run - 1));
        visit(slot, start, row < rows && column < length ? row * length + column : -1);
      }
      __syncthreads();
    };
    for_each_slot([&](int slot, int64_t, int64_t index) {
      tile_keys[slot] = index >= 0 ? keys[index] : ~Key{0};
      if (with_places) places[slot] = slot & (run - 1);
    });
    for (int size = 2; size <= longest; size *= 2) {
      for (int gap = size / 2; gap > 0; gap /= 2) {
        for (int pair = threadIdx.x; pair < slots / 2; pair += tile_threads) {
          const int low = 2 * pair - (pair & (gap - 1));
          const int high = low ^ (gap == size / 2 ? size - 1 : gap);
          const Key a = tile_keys[low];
          const Key b = tile_keys[high];
          if (a > b || (with_places && a == b && places[low] > places[high])) {
            tile_keys[low] = b;
            tile_keys[high] = a;
            if (with_places) {
              const unsigned short place = places[low];
              places[low] = places[high];
              places[high] = place;
            }
          }
        }
        // While this gap and the next are at most 32, a warp's pairs cover 64 slots that are its own.
        const bool stays_in_warp = gap > 1 ? gap <= 32 : size <= 32 && size < longest;
        stays_in_warp ? __syncwarp() : __syncthreads();
      }
    }
    for_each_slot([&](int slot, int64_t start, int64_t index) {
      if (index < 0) return;
      sorted.keys[index] = tile_keys[slot];
      if (with_places) sorted.positions[index] = start + places[slot];
    });
  }
}

/// Each element finds how many of the neighbouring run go before it.
template <class Key>
__global__ void merge_runs(Rows<Key> from, Rows<Key> to, int64_t count, int length, int run) {
  for (int64_t index = first_item(); index < count; index += item_step()) {
    const auto column = static_cast<int>(index % length);
    const Key* row = from.keys + (index - column);
    const Key key = row[column];
    const bool in_second = (column & run) != 0;
    const int other = (column ^ run) & ~(run - 1);
    int low = 0;
    for (int high = max(min(run, length - other), 0); low < high;) {
      const int middle = (low + high) / 2;
      const Key entry = row[other + middle];
      if (in_second ? entry <= key : entry < key) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    const int64_t place = index - (in_second ? run : 0) + low;
    to.keys[place] = key;
    if (to.positions != nullptr) to.positions[place] = from.positions[index];
  }
}

template <class Key>
void sort_rows(const Device& device, const trine_routine_call& call) {
  const auto [rows, length, key_bits] = call.sort;
  const auto* keys = static_cast<const Key*>(call.data[0]);
  Rows<Key> result{static_cast<Key*>(call.data[1]), static_cast<int64_t*>(call.data[2])};
  if (length >= shortest_for_radix) {
    const DeviceBlock unsorted =
        result.positions != nullptr ? progression(device, 0, 1, length) : DeviceBlock();
    return radix_sort(device, keys, result.keys, static_cast<int64_t*>(unsorted.get()), result.positions,
                      call.sort);
  }
  const auto whole = static_cast<int>(std::bit_ceil(static_cast<std::uint64_t>(length)));
  const int first_run = std::min(whole, tile);
  const int64_t spare = whole > tile ? rows * length : 0;
  const DeviceBlock spare_keys = device.workspace(spare * sizeof(Key));
  const DeviceBlock spare_positions =
      device.workspace(result.positions != nullptr ? spare * sizeof(int64_t) : 0);
  Rows<Key> other{static_cast<Key*>(spare_keys.get()), static_cast<int64_t*>(spare_positions.get())};
  // Each merge changes buffers, and the last must end in the result.
  if (std::countr_zero(static_cast<unsigned>(whole / first_run)) % 2 != 0) std::swap(result, other);
  const int64_t slots = rows * ((length + first_run - 1) / first_run) * first_run;
  launch_over<tile_threads>(device, (slots + tile - 1) / tile * tile_threads,
                            result.positions != nullptr ? sort_runs<Key, true> : sort_runs<Key, false>, keys,
                            result, rows, length, first_run);
  for (int run = first_run; run < whole; run *= 2) {
    launch_over(device, rows * length, merge_runs<Key>, result, other, rows * length,
                static_cast<int>(length), run);
    std::swap(result, other);
  }
}

}  // namespace

void sort(const Device& device, const trine_routine_call& call) {
  call.type == TRINE_TYPE_u32 ? sort_rows<std::uint32_t>(device, call)
                              : sort_rows<std::uint64_t>(device, call);
}

}  // namespace trine::cuda
