#pragma once

#include <span>

#include "backends/openmp/launch.hpp"

namespace trine::openmp {

/// Deals a launch's tasks out to the threads of a region of its own, if it is worth one.
void launch(const Launch& launch);

/// Each thread takes a few rows at a time through all the stages. Returns false, having done nothing, if the
/// rows are too few or too long for that.
bool launch_rows(std::span<const Launch> stages);

}  // namespace trine::openmp
