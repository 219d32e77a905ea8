#include "launch/closure.hpp"

#include <algorithm>
#include <cstring>

#include <gridloom/error.hpp>

#include "base/arithmetic.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "record/known_index.hpp"

namespace gridloom::detail {
namespace {

/// As loom_is_fault in lambda.cl fills it.
struct BadIndex {
  std::int64_t happened;
  std::int64_t index;
  std::int64_t extent;
  std::int64_t of_share;
};

Argument buffer_argument(const View& view) { return {.kind = Argument::Kind::whole_array, .view = &view}; }

}  // namespace

Closure::Closure(Recording& recording, const LambdaOptions& options, std::span<const Argument> others,
                 std::int64_t other_bytes)
    : recording_(recording), options_(options) {
  arguments_.reserve(recording.arrays.size() + others.size() + 2);
  arguments_.emplace_back();
  for (const RecordedArray& array : recording.arrays) arguments_.push_back(buffer_argument(array.view));
  arguments_.insert(arguments_.end(), others.begin(), others.end());
  try {
    device_ = &device_for(arguments_, "");
  } catch (const ArgumentError& error) {
    throw ArgumentError(recording.where() + error.what());
  }
  arguments_.resize(arguments_.size() - others.size());

  const std::int64_t bytes = round_up(std::max<std::int64_t>(1, std::ssize(recording.arguments)), 8);
  recording.arguments.resize(to_size(bytes));
  const std::string check = environment("GRIDLOOM_CHECK");
  const bool checked = recording.checked || (!check.empty() && check != "0");
  constexpr std::int64_t pointer_bytes = 8;
  const std::int64_t limit = device_->capabilities.max_parameter_bytes;
  const std::int64_t room = limit - std::int64_t{sizeof(DeviceSpace)} - other_bytes -
                            pointer_bytes * (std::ssize(recording.arrays) + (checked ? 1 : 0));
  if (room < pointer_bytes) {
    throw DeviceError(formatted(
        "{} uses {} arrays and slices, but the {} bytes of parameters that {} allows have room for {}; index one array "
        "instead",
        recording.where(), recording.arrays.size(), limit, device_->name,
        std::ssize(recording.arrays) + room / pointer_bytes - 1));
  }
  const auto is_recorded = [&](const Argument& other) {
    return std::any_of(recording.arrays.begin(), recording.arrays.end(),
                       [&](const RecordedArray& array) { return overlap(array.view, *other.view); });
  };
  conditions_ = {
      .checked = checked,
      .overlapping = arrays_overlap(recording) || std::any_of(others.begin(), others.end(), is_recorded),
      .fast_math = options.fast_math,
      .arguments_in_buffer = bytes > room,
      .huge_arrays = std::any_of(recording.arrays.begin(), recording.arrays.end(), [](const RecordedArray& array) {
        return array.shape.rank() > 1 && array.shape.size() > INT32_MAX;
      })};
  if (conditions_.arguments_in_buffer) {
    arguments_buffer_ = allocate_copy(Device(*device_), recording.arguments.data(), bytes);
    arguments_[0] = buffer_argument(arguments_buffer_);
  } else {
    arguments_type_.size = bytes;
    arguments_[0] = {.type = &arguments_type_, .value = recording.arguments.data()};
  }
  if (conditions_.checked) {
    bad_index_ = allocate(Device(*device_), sizeof(BadIndex), Contents::zeroed);
    arguments_.push_back(buffer_argument(bad_index_));
  }
  make_key();
}

void Closure::make_key() {
  static_assert(std::has_unique_object_representations_v<Node> && std::has_unique_object_representations_v<Conditions>);
  using ArrayKey = std::array<std::uint64_t, 2>;
  const std::size_t count = recording_.nodes.size();
  const std::size_t size = sizeof(count) + count * sizeof(Node) + recording_.arrays.size() * sizeof(ArrayKey) +
                           sizeof(conditions_) + sizeof(options_.traversal);
  key_.reserve(size + 64);
  key_.resize(size);
  auto put = [next = key_.data()](const auto& part) mutable {
    std::memcpy(next, &part, sizeof(part));
    next += sizeof(part);
  };
  put(count);
  for (Node node : recording_.nodes) {
    node.detail = portable_detail(node);
    put(node);
  }
  for (const RecordedArray& array : recording_.arrays) {
    put(ArrayKey{array.layout->fingerprint,
                 array.arguments * 8 + (array.partitioned ? 4 : 0) + to_size(array.shape.rank())});
  }
  put(conditions_);
  put(options_.traversal);
  key_.append(recording_.what()) += '\0';
  for (const std::string& pattern : recording_.patterns) key_ += formatted("{}:{}", pattern.size(), pattern);
  for (const auto& function : recording_.functions) key_.append(function->digest).append(function->name) += '\0';
}

Recipe Closure::recipe(FunctionRef<std::string(const Generator&)> write) const {
  const Generator code = generator();
  if (std::any_of(recording_.nodes.begin(), recording_.nodes.end(), [](const Node& node) { return is_loop(node.op); }))
    device_->warn_of_defects();
  for (const Layout* layout : code.analysis().value_layouts())
    require_struct_copies(*device_, to_index(layout->size), to_index(layout->alignment), recording_.where());
  if (code.analysis().uses_double()) require_fp64(*device_, recording_.where());
  if (code.analysis().uses_wide_atomics() && !device_->capabilities.atomics64) {
    throw DeviceError(formatted("{} uses 64-bit atomics, which {} does not have", recording_.where(), device_->name));
  }
  Recipe recipe{recording_.where(), write(code), {.fast_math = options_.fast_math, .traversal = options_.traversal}};
  for (const auto& [number, wrapper] : code.wrappers()) {
    const ExternalFunction& function = *recording_.functions[number];
    recipe.calls.push_back({function.program, function.name, wrapper.name, wrapper.result, wrapper.parameters});
  }
  return recipe;
}

std::vector<Argument> Closure::arguments_after(const DeviceSpace& space) const {
  for (const RecordedArray& array : recording_.arrays) {
    if (array.partitioned && !array.view.storage)
      recording_.fail("it works on one device, so its lambda cannot use a PartitionedArray; use a share() of that");
  }
  std::vector<Argument> all;
  all.reserve(1 + arguments_.size());
  all.push_back(space_argument(space));
  all.insert(all.end(), arguments_.begin(), arguments_.end());
  return all;
}

Event Closure::launch(KernelState& kernel, const Grid& grid, const DeviceSpace& space,
                      std::initializer_list<Argument> more) const {
  std::vector<Argument> all = arguments_after(space);
  all.insert(all.end(), more);
  Event event = detail::launch(kernel, grid, all);
  check_indices();
  return event;
}

void Closure::find_overwritten(const Space& space) {
  const std::vector<bool> overwritten = overwritten_arrays(recording_, space);
  for (std::size_t number = 0; number < overwritten.size(); ++number)
    arguments_[1 + number].overwrites = overwritten[number];
}

void Closure::check_indices() const {
  if (!conditions_.checked) return;
  BadIndex fault{};
  download(bad_index_, &fault, sizeof(fault));
  if (fault.of_share != 0) {
    recording_.fail(
        formatted("row {} of a PartitionedArray lies beyond the share and the halo of the point that reads it; only "
                  "stencil() wraps around",
                  fault.index));
  }
  if (fault.happened != 0) refuse_index(recording_, fault.index, fault.extent);
}

}  // namespace gridloom::detail
