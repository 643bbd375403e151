#pragma once

#include <trine/plugin.h>

namespace trine::detail {

/// The table of core's services that every backend is given.
const trine_host& host_services();

}  // namespace trine::detail
