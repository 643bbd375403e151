// What the bindings of trine::signal share.
#pragma once

#include <trine/peaks.hpp>
#include <trine/resampling.hpp>
#include <trine/spectra.hpp>

#include "python/src/calls.hpp"

namespace trine::python {

using Padtype = decltype(signal::ResamplePolyOptions::padtype);
using Ftype = decltype(signal::DecimateOptions::ftype);

/// From a tuple of the name, the parameters, and whether it is symmetric or else None.
template <>
signal::WindowSpec Arguments::as<signal::WindowSpec>(nb::handle object);
/// From such a tuple, or from an array.
template <>
signal::WindowOrValues Arguments::as<signal::WindowOrValues>(nb::handle object);

inline std::string taken(As<signal::WindowSpec> /*type*/) { return "tuple[Any, ...]"; }
inline std::string taken(As<signal::WindowOrValues> /*type*/) { return "tuple[Any, ...] | ArrayLike"; }
inline std::string taken(As<Padtype> /*type*/) { return "str"; }
inline std::string taken(As<Ftype> /*type*/) { return "str | tuple[Array, Array]"; }
inline std::string taken(As<signal::SpectralOptions> /*type*/) { return "tuple[Any, ...]"; }
inline std::string taken(As<signal::Interval> /*type*/) { return "tuple[Any, Any]"; }

/// Spectra, cosine transforms and peaks.
void define_spectra(nb::module_& module);
void define_resampling(nb::module_& module);

}  // namespace trine::python
