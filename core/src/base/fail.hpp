#pragma once

#include <utility>

#include <fmt/core.h>
#include <trine/error.hpp>

namespace trine::detail {

template <class ErrorType, class... Values>
[[noreturn]] void fail(fmt::format_string<Values...> format, Values&&... values) {
  throw ErrorType(fmt::format(format, std::forward<Values>(values)...));
}

}  // namespace trine::detail
