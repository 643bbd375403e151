#pragma once

#include <trine/array.hpp>
#include <trine/creation.hpp>
#include <trine/device.hpp>
#include <trine/dtype.hpp>
#include <trine/elementwise.hpp>
#include <trine/error.hpp>
#include <trine/io.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>
#include <trine/runtime.hpp>
#include <trine/shape.hpp>
