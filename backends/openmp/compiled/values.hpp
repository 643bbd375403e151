#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "backends/openmp/compiled/lanes.hpp"
#include "backends/openmp/cpu_level.hpp"

namespace trine::openmp {

/// The ways in which generated code can hold a value. A linear value's scalar is that of the first lane.
enum class Form : std::uint8_t { scalar, vector, mask };

/// Writes the C that computes values, each only in the forms that something asks for.
///
/// Several vectors, the parts, are computed side by side to hide each other's latency. A line that has `$` in
/// it stands for one line for each part, with the part's number in its place.
class ValueWriter {
 public:
  ValueWriter(const trine_program& program, const CpuLevel& level)
      : program_(program), level_(level), lanes_(program) {}

  const LaneAnalysis& lanes() const { return lanes_; }

  /// Each asks for a value in one form, and gives its name.
  std::string scalar(std::uint32_t value) { return name(value, Form::scalar); }
  std::string vector(std::uint32_t value) { return name(value, Form::vector); }
  std::string mask(std::uint32_t value) { return name(value, Form::mask); }

  /// The active lanes at an instruction, as a mask and as bits.
  std::string active(std::uint32_t value) const { return region_name("active", lanes_.mask_at(value)); }
  std::string active_bits(std::uint32_t value) const { return region_name("bits", lanes_.mask_at(value)); }
  static std::string region_name(std::string_view what, std::uint32_t region);

  /// Where a component lies that is `offset` elements past this point; without an offset, at it. `lane` is
  /// "0", for a uniform or linear address, or "k".
  std::string address(std::uint32_t operand, std::uint32_t component, std::optional<std::uint32_t> offset,
                      std::string_view lane);
  /// Fills in a formula, with these inputs and the instruction's types.
  std::string fill(std::uint32_t value, std::string_view formula, const std::string& a = "",
                   const std::string& b = "", const std::string& c = "") const;

  /// Writes all that has been asked for, and what that needs in turn.
  void complete();
  /// The lines that belong where the instruction stands.
  std::vector<std::string> lines_at(std::uint32_t value) const;
  /// The bytes in the widest lane of any vector.
  std::size_t widest() const { return widest_; }
  /// Whether some value is computed one lane at a time.
  bool goes_by_lane() const { return goes_by_lane_; }

 private:
  using Key = std::pair<std::uint32_t, Form>;

  const trine_instruction& at(std::uint32_t value) const { return program_.instructions[value]; }
  std::string name(std::uint32_t value, Form form);
  std::string c_type(std::uint32_t value, Form form) const;
  /// The form from which the others are made.
  Form native_form(std::uint32_t value) const;

  void write(std::uint32_t value, Form form);
  void write_variable(std::uint32_t variable, Form form);
  void write_library_call(std::uint32_t value);
  std::string converted(std::uint32_t value, Form form);
  std::string scalar_expression(std::uint32_t value);
  std::string vector_expression(std::uint32_t value);
  std::string mask_expression(std::uint32_t value);
  std::string read_memory(std::uint32_t value);
  std::string call_back(std::uint32_t value, Form form);
  std::string with_inputs(std::uint32_t value, std::string_view formula, Form form);

  const trine_program& program_;
  const CpuLevel& level_;
  const LaneAnalysis lanes_;
  std::map<Key, std::vector<std::string>> lines_;
  std::vector<Key> wanted_;
  std::size_t widest_ = 1;
  bool goes_by_lane_ = false;
};

}  // namespace trine::openmp
