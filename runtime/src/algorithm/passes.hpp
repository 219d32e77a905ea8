/// \file
/// Building an algorithm's kernels for a group size that the device runs, and launching them.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "launch/launch.hpp"
#include "memory/storage.hpp"
#include "program/library_program.hpp"

namespace gridloom::detail {

/// The size of a team, which on NVIDIA is a warp. It is also the smallest work-group of a GPU's schedule.
inline constexpr std::int64_t team_size = 32;

/// The source text that precedes an algorithm's kernel file, and the leading arguments that all its kernels share.
struct Algorithm {
  std::string_view name;  ///< For messages.
  DeviceState& device;
  std::string key;  ///< For the program cache: equal keys must mean equal recipes.
  FunctionRef<Recipe()> recipe;
  std::span<const Argument> arguments;
};

/// An algorithm's program for one of the kernel files.
class Passes {
 public:
  /// `preface` is inserted before the file. LOOM_GROUP is set to the largest power of two, up to `most`, that all its
  /// kernels can run with. If that is less than a team, it is set to 1, which selects a CPU's schedule.
  Passes(const Algorithm& algorithm, std::string_view file, std::int64_t most, std::string_view preface = {});

  /// With exactly this group size, which the device must allow. Nothing if the kernels cannot run with it, or
  /// in so much local memory.
  static std::optional<Passes> of_size(const Algorithm& algorithm, std::string_view file, std::int64_t size,
                                       std::int64_t local_bytes, std::string_view preface = {});

  [[nodiscard]] std::int64_t group_size() const { return group_size_; }
  [[nodiscard]] bool serial() const { return group_size_ == 1; }

  /// Launches at least `items` work-items, with more arguments after the algorithm's own.
  Event launch(std::string_view kernel, std::int64_t items, std::initializer_list<Argument> more) const;

 protected:
  const Algorithm& algorithm_;

 private:
  Passes(const Algorithm& algorithm, std::int64_t size) : algorithm_(algorithm), group_size_(size) {}
  /// False if a kernel cannot run with the group size.
  bool build(std::string_view file, std::string_view preface, std::int64_t local_bytes);

  std::int64_t group_size_;
  std::shared_ptr<ProgramState> program_;
};

/// The local memory that a tile should fit in, so that a compute unit can run two or more groups at once.
std::int64_t tile_memory(const DeviceState& device);

/// For a CPU's schedule: how many elements each work-item takes. It is a power of two, chosen to make at most
/// `runs_per_unit` work-items for each compute unit.
std::int64_t elements_in_run(const DeviceState& device, std::int64_t count, std::int64_t runs_per_unit);

/// A table for kernels to read.
template <class T>
requires std::is_trivially_copyable_v<T> View upload_all(const Device& device, const std::vector<T>& items) {
  return allocate_copy(device, items.data(), std::ssize(std::as_bytes(std::span(items))));
}

/// Allocates memory for a result that the host will read, in host-visible memory if it is small enough.
View allocate_result(DeviceState& device, std::int64_t bytes);

/// The widest unsigned OpenCL C type, up to 16 bytes, whose size divides `bits`. Pass the bitwise OR of all the sizes
/// and addresses that must be aligned to it.
struct Word {
  explicit Word(std::int64_t bits);

  std::int64_t bytes;
  const char* name;
};

}  // namespace gridloom::detail
