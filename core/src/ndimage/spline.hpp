// The one sampler behind all interpolation.
#pragma once

#include <functional>

#include <trine/ndimage.hpp>

#include "base/shapes.hpp"
#include "ndimage/launch.hpp"

namespace trine::ndimage {

/// Throws for an order that is out of range, and for an input or a result without axes.
void require_samples(const Array& input, const Shape& result, const SplineOptions& options,
                     const char* operation);

/// Runs the launch, whose points are the results. For a point and an axis of `x`, `coordinate` says where it
/// is sampled. Along the axes in `kept` nothing is interpolated, and each point takes its own index.
Array sample_spline(Array x, Launch& launch, detail::AxisSet kept,
                    const std::function<Traced(const Position&, std::size_t)>& coordinate,
                    const SplineOptions& options, const char* operation);

}  // namespace trine::ndimage
