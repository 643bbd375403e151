// The examples as plain hand-written kernels, after hand_points.hpp. NVRTC's defaults apply: FMA, and no fast
// math.

extern "C" __global__ void mandelbrot(int* turns, double left, double top, double step, int limit, int rows,
                                      int columns) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= rows || column >= columns) return;
  const double cx = left + column * step, cy = top - row * step;
  double x = 0, y = 0;
  int turn = 0;
  for (; turn < limit && !(x * x + y * y > 4); ++turn) {
    const double next_x = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next_x;
  }
  turns[row * columns + column] = turn;
}

extern "C" __global__ void nbody(const float* __restrict__ position, const float* __restrict__ mass,
                                 float softening, float* __restrict__ out, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float x = position[3 * i], y = position[3 * i + 1], z = position[3 * i + 2];
  float ax = 0, ay = 0, az = 0;
  for (int j = 0; j < count; ++j) {
    const float dx = position[3 * j] - x, dy = position[3 * j + 1] - y, dz = position[3 * j + 2] - z;
    const float squared = dx * dx + softening + dy * dy + dz * dz;
    const float pull = mass[j] / (squared * sqrtf(squared));
    ax += pull * dx;
    ay += pull * dy;
    az += pull * dz;
  }
  out[3 * i] = ax;
  out[3 * i + 1] = ay;
  out[3 * i + 2] = az;
}

extern "C" __global__ void stencil(const float* __restrict__ old, float rate, float* __restrict__ next,
                                   int n) {
  const int k = blockIdx.x * blockDim.x + threadIdx.x + 1, j = blockIdx.y * blockDim.y + threadIdx.y + 1,
            i = blockIdx.z + 1;
  if (j >= n - 1 || k >= n - 1) return;
  const int at = (i * n + j) * n + k;
  const float around =
      old[at - n * n] + old[at + n * n] + old[at - n] + old[at + n] + old[at - 1] + old[at + 1];
  next[at] = old[at] + rate * (around - 6 * old[at]);
}

// Each block counts in shared memory first, as anyone who has timed a histogram does.
extern "C" __global__ void histogram(const float* __restrict__ values, float low, float scale,
                                     long long* counts, int size, int bins) {
  extern __shared__ unsigned own[];
  for (int bin = threadIdx.x; bin < bins; bin += blockDim.x) own[bin] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < size; i += gridDim.x * blockDim.x) {
    const float place = (values[i] - low) * scale;
    if (0 <= place && place < bins) atomicAdd(own + int(place), 1U);
  }
  __syncthreads();
  for (int bin = threadIdx.x; bin < bins; bin += blockDim.x)
    atomicAdd(reinterpret_cast<unsigned long long*>(counts + bin), own[bin]);
}

extern "C" __global__ void projection(const double* __restrict__ longitude,
                                      const double* __restrict__ latitude, double centre_longitude,
                                      double centre_sine, double centre_cosine, double* __restrict__ x,
                                      double* __restrict__ y, int size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= size) return;
  const double radians = 3.14159265358979323846 / 180;
  const double east = (longitude[i] - centre_longitude) * radians, north = latitude[i] * radians;
  const double east_sine = sin(east), east_cosine = cos(east), sine = sin(north), cosine = cos(north);
  const double scale = 6371007.2 * sqrt(2 / (1 + centre_sine * sine + centre_cosine * cosine * east_cosine));
  x[i] = scale * cosine * east_sine;
  y[i] = scale * (centre_cosine * sine - centre_sine * cosine * east_cosine);
}

extern "C" __global__ void bitonic_sort(float* rows, int /*count*/) {
  __shared__ float tile[256];
  const unsigned t = threadIdx.x;
  tile[t] = rows[blockIdx.x * 256 + t];
  __syncthreads();
  for (unsigned run = 2; run <= 256; run *= 2) {
    for (unsigned gap = run / 2; gap > 0; gap /= 2) {
      const unsigned partner = t ^ gap;
      if (partner > t) {
        const float own = tile[t], other = tile[partner];
        if ((own > other) == ((t & run) == 0)) tile[t] = other, tile[partner] = own;
      }
      __syncthreads();
    }
  }
  rows[blockIdx.x * 256 + t] = tile[t];
}

extern "C" __global__ void tiled_product(const float* __restrict__ a, const float* __restrict__ b,
                                         float* __restrict__ out, int n) {
  __shared__ float of_a[16][16], of_b[16][16];
  const int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
  float sum = 0;
  for (int start = 0; start < n; start += 16) {
    of_a[y][x] = row < n && start + x < n ? a[row * n + start + x] : 0;
    of_b[y][x] = start + y < n && column < n ? b[(start + y) * n + column] : 0;
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += of_a[y][k] * of_b[k][x];
    __syncthreads();
  }
  if (row < n && column < n) out[row * n + column] = sum;
}

extern "C" __global__ void median_filter(const unsigned char* __restrict__ image,
                                         unsigned char* __restrict__ out, int height, int width) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (y < height && x < width) out[y * width + x] = median_at(y, x, image, height, width);
}

extern "C" __global__ void lennard_jones(const double* __restrict__ position, const i64* __restrict__ members,
                                         const i64* __restrict__ starts, int cells, double box,
                                         double* __restrict__ force, double* __restrict__ energy, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) energy[i] = interact_at(i, position, members, starts, cells, box, force);
}

extern "C" __global__ void random_walk(i64 seed, int steps, double* out, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = walk_at(i, seed, steps);
}

extern "C" __global__ void ode_ensemble(double* states, const double* dampings, double duration,
                                        double tolerance, i64* tries, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) tries[i] = integrate_at(states + 2 * i, dampings[i], duration, tolerance);
}
