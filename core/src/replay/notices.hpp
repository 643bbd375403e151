// What a front end can tell the call that this thread is recording. Without one, these do nothing.
#pragma once

#include <trine/export.hpp>

namespace trine::detail {

/// The call goes on as usual, with no warning, and the next one like it is recorded.
TRINE_API void postpone_recording();
/// The front end changes objects of its own after each replay, which it cannot do after an error.
TRINE_API void note_assignments();

}  // namespace trine::detail
