// Arithmetic as C expressions, with the bits that scalar_ops.hpp gives.
//
// A formula is a format string. {a}, {b} and {c} are the inputs; {T} is their type, {I} and {U} are the
// signed and unsigned integers of its size, {bits} is its width, and {letter} is d or q for 32 or 64 bits;
// {R} is the result's type. An empty formula means that there is none.
#pragma once

#include <string>

#include <trine/program.h>

namespace trine::openmp {

std::string scalar_formula(const trine_program& program, const trine_instruction& instruction);
/// A comparison gives a mask. `has_avx` says whether the prelude has ROUND and FMA.
std::string vector_formula(const trine_program& program, const trine_instruction& instruction, bool has_avx);

}  // namespace trine::openmp
