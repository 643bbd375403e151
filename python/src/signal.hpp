// What the bindings of trine::signal share.
#pragma once

#include "python/src/calls.hpp"

namespace trine::python {

/// From a tuple of the name, the parameters, and whether it is symmetric or else None.
template <>
signal::WindowSpec Arguments::as<signal::WindowSpec>(nb::handle object);
/// From such a tuple, or from an array.
template <>
signal::WindowOrValues Arguments::as<signal::WindowOrValues>(nb::handle object);

inline std::string taken(As<signal::WindowSpec> /*type*/) { return "tuple[Any, ...]"; }
inline std::string taken(As<signal::WindowOrValues> /*type*/) { return "tuple[Any, ...] | ArrayLike"; }

/// Spectra, cosine transforms and peaks.
void define_spectra(nb::module_& module);
void define_resampling(nb::module_& module);

}  // namespace trine::python
