// Arithmetic as C expressions, with the bits that scalar_ops.hpp gives.
//
// A formula is a format string. {a}, {b} and {c} are the inputs; {T} is their type, {I} and {U} are the
// signed and unsigned integers of its size, {bits} is its width, and {letter} is d or q for 32 or 64 bits;
// {R} is the result's type. An empty formula means that there is none.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <trine/program.h>

namespace trine::openmp {

std::string scalar_formula(const trine_program& program, const trine_instruction& instruction);
/// The same, and those that code with vectors computes as vectors even if all its lanes agree.
std::string point_formula(const trine_program& program, const trine_instruction& instruction, bool has_avx);
/// A comparison gives a mask. `has_avx` says whether the prelude has ROUND and FMA.
std::string vector_formula(const trine_program& program, const trine_instruction& instruction, bool has_avx);
/// A call of the plug-in's own function. `lane` follows each input.
std::string callback_formula(const trine_program& program, std::uint32_t value, std::string_view lane);

/// The formula, with these inputs and the instruction's types.
std::string filled(const trine_program& program, const trine_instruction& instruction,
                   std::string_view formula, const std::string& a, const std::string& b,
                   const std::string& c);

}  // namespace trine::openmp
