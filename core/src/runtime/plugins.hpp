// Finds and loads backends' shared libraries.
#pragma once

#include <string>
#include <vector>

#include <trine/plugin.h>

namespace trine::detail {

/// The names of the plug-ins on TRINE_PLUGIN_PATH and beside the core library.
std::vector<std::string> plugin_names();

/// Loads one for good, and must not be called from two threads at once; slots that are newer than the plug-in
/// are null. Throws BackendError with the bare reason.
trine_backend load_plugin(const std::string& name);

/// Calls this hook in each loaded plug-in that has it. It takes no lock.
void tell_plugins(void (*trine_backend::*hook)());

}  // namespace trine::detail
