#pragma once

namespace trine::bench {

/// Prints the table of what `compile` gains on the default device, and returns whether all results agree.
bool measure_compiled_steps();

}  // namespace trine::bench
