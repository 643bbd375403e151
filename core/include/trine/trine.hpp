#pragma once

#include <trine/export.hpp>

// Under an older standard, the errors of these headers would bury that of the one above.
#if __cplusplus >= 202002L
#include <trine/arrangement.hpp>
#include <trine/array.hpp>
#include <trine/calculus.hpp>
#include <trine/compile.hpp>
#include <trine/creation.hpp>
#include <trine/device.hpp>
#include <trine/dtype.hpp>
#include <trine/elementwise.hpp>
#include <trine/error.hpp>
#include <trine/fft.hpp>
#include <trine/host.hpp>
#include <trine/image.hpp>
#include <trine/indexing.hpp>
#include <trine/io.hpp>
#include <trine/kernel.hpp>
#include <trine/linalg.hpp>
#include <trine/manipulation.hpp>
#include <trine/ndimage.hpp>
#include <trine/peaks.hpp>
#include <trine/polynomials.hpp>
#include <trine/random.hpp>
#include <trine/raw_kernel.hpp>
#include <trine/reduction.hpp>
#include <trine/resampling.hpp>
#include <trine/runtime.hpp>
#include <trine/sequences.hpp>
#include <trine/series.hpp>
#include <trine/sets.hpp>
#include <trine/shape.hpp>
#include <trine/sharing.hpp>
#include <trine/signal.hpp>
#include <trine/smoothing.hpp>
#include <trine/solvers.hpp>
#include <trine/sorting.hpp>
#include <trine/sparse.hpp>
#include <trine/sparse_linalg.hpp>
#include <trine/spatial.hpp>
#include <trine/special.hpp>
#include <trine/spectra.hpp>
#include <trine/statistics.hpp>
#include <trine/streams.hpp>
#include <trine/summaries.hpp>
#include <trine/tensors.hpp>
#include <trine/ufunc.hpp>
#include <trine/validate.hpp>
#endif
