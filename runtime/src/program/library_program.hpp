/// \file
/// The programs behind algorithms and lambdas, built for a device on first use and kept in a bounded cache.
#pragma once

#include <string>
#include <string_view>

#include "base/function_ref.hpp"
#include "program/program_state.hpp"

namespace gridloom::detail {

struct Recipe {
  std::string name;  ///< For messages.
  std::string text;
  BuildOptions options{};
  std::vector<Call> calls{};
};

/// `key` holds any bytes that determine the recipe, which is asked for only if the program is not in the cache.
/// Keep the result for as long as its kernels are in use.
std::shared_ptr<ProgramState> library_program(DeviceState& device, std::string_view key, FunctionRef<Recipe()> recipe);

/// Appends a value's bytes to a key.
template <class T>
requires std::has_unique_object_representations_v<T>
void append_to_key(std::string& key, const T& value) { key.append(reinterpret_cast<const char*>(&value), sizeof(T)); }

/// Has the compiler leave registers for so many work-items on a compute unit, which can then also be one work-group.
/// Nothing changes on a device without Quirks::register_flag.
void leave_room_for(std::int64_t items, const DeviceState& device, BuildOptions& options);

/// Asks for the device's latest version of OpenCL C, unless the recipe has users' files. Compilers declare sub-groups
/// and atomics on floats only then.
void use_latest_language(const DeviceState& device, Recipe& recipe);

/// Throws a DeviceError, which starts with `what`, if the device cannot copy a struct of this size and alignment.
void require_struct_copies(const DeviceState& device, std::int64_t size, std::int64_t alignment, std::string_view what);

/// Throws a DeviceError, which starts with `what`, if the device has no double.
void require_fp64(const DeviceState& device, std::string_view what);

}  // namespace gridloom::detail
