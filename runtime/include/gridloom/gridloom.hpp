/// \file
/// All of gridloom but interop.hpp, which brings in the OpenCL headers.
#pragma once

#include <gridloom/array.hpp>
#include <gridloom/cache.hpp>
#include <gridloom/device.hpp>
#include <gridloom/error.hpp>
#include <gridloom/kernel.hpp>
#include <gridloom/memory.hpp>
#include <gridloom/pinned_array.hpp>
#include <gridloom/program.hpp>
#include <gridloom/reduce.hpp>
#include <gridloom/space.hpp>
#include <gridloom/stream.hpp>
#include <gridloom/tuning.hpp>
