// Eigen's array expressions, built for this CPU. They run on one thread, and have neither erf nor gathers.
#include <Eigen/Core>

#include "bench/hand.hpp"

namespace trine::bench {

bool run_with_eigen(Kind kind, const Buffers& buffers) {
  using Floats = Eigen::Map<Eigen::ArrayXf>;
  const Floats a(static_cast<float*>(buffers.inputs[0]), buffers.points);
  const Floats b(static_cast<float*>(buffers.inputs[1]), buffers.points);
  Floats out(static_cast<float*>(buffers.output), kind == Kind::sum ? 1 : buffers.points);
  switch (kind) {
    case Kind::add: out = a + b; return true;
    case Kind::pow: out = a.pow(b); return true;
    case Kind::sin: out = a.sin(); return true;
    case Kind::sum: out[0] = static_cast<float>(a.cast<double>().sum()); return true;
    default: return false;
  }
}

}  // namespace trine::bench
