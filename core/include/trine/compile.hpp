#pragma once

#include <trine/recording.hpp>
