// `print` in a kernel.
//
// A Program cannot print, so each point appends records to a log of doubles, which the host formats after the
// launch. The log's first cell counts the others that have been claimed. A record is the number of its
// statement, its point, and its values; an integer takes two cells.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <trine/tracing.hpp>

namespace trine::detail {

class DeviceState;
class Tracer;

/// The print statements of a trace.
struct Printing {
  struct Statement {
    std::vector<std::string> texts;
    std::vector<DType> dtypes;  ///< Of the numbers between the texts.
    std::size_t cells = 0;      ///< Of a record.
  };

  /// Call these two in an Unlocked scope, before and after the launch.
  static void clear(DeviceState& device, void* log);
  void write(DeviceState& device, const void* log) const;

  std::vector<Statement> statements;
  std::uint32_t operand = 0;  ///< The log's.
  tracing::Writer writer = nullptr;
};

void print(Tracer& tracer, std::span<const std::string_view> texts, std::span<const tracing::Value> values,
           tracing::Writer writer);

}  // namespace trine::detail
