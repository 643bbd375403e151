// The examples as plain hand-written kernels. NVRTC's defaults apply: FMA, and no fast math.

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
