/// \file
/// Arrays that are split over several devices or ranks (docs/several-devices.md).
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <gridloom/array.hpp>
#include <gridloom/device_group.hpp>

namespace gridloom {

/// How far along the first axis a point may read beyond its own row.
struct Halo {
  std::int64_t rows = 0;
};

namespace detail {

std::shared_ptr<Partitioned> make_partitioned(const DeviceGroup& group, const Shape& shape, int rank,
                                              std::int64_t element_size, Halo halo, const void* values);
DeviceGroup group_of(const Partitioned& array);
Range rows_of(const Partitioned& array, int member);
View share_of(const Partitioned& array, int member);
Event fill(const Partitioned& array, const void* element, std::int64_t element_size);
Event copy(const Partitioned& from, const Partitioned& to);
/// Each process takes its members' rows from the whole.
void upload(const void* from, const Partitioned& to);
/// Bytes of the whole array, on every process.
void download(const Partitioned& from, std::int64_t first, std::int64_t bytes, void* to);

}  // namespace detail

/// A shared handle to row-major elements, of which each member of a group holds a run of rows: indices of the first
/// axis. Arrays of one group that have as many rows are split alike.
///
/// parallel_for(), kernels, reductions and stencil() take it as they take an Array, with the indices of the whole.
/// Over MPI every rank must make the same calls in the same order, except those that are marked as local.
template <Recordable T, int Rank = 1>
requires(Rank >= 1 && Rank <= max_rank && Storable<T> && !std::is_const_v<T>) class PartitionedArray {
 public:
  using element_type = T;
  using value_type = T;
  static constexpr int rank = Rank;

  /// Zeroed elements. Throws OutOfMemory or, for a bad shape or halo, ArgumentError.
  PartitionedArray(const DeviceGroup& group, const Shape& shape, Halo halo = {})
      : PartitionedArray(group, shape, halo, nullptr) {}

  /// A copy of all host values, in row-major order. They must be as many as the shape holds.
  template <HostRangeOf<T> R>
  PartitionedArray(const DeviceGroup& group, const Shape& shape, const R& values, Halo halo = {})
      : PartitionedArray(group, shape, halo, checked_data(shape, values)) {}
  template <HostRangeOf<T> R>
  requires(Rank == 1) PartitionedArray(const DeviceGroup& group, const R& values, Halo halo = {})
      : PartitionedArray(group, Shape{std::span<const T>(values).size()}, values, halo) {}

  // A handle always has an array, so moving one copies it.
  PartitionedArray(const PartitionedArray&) = default;
  PartitionedArray& operator=(const PartitionedArray&) & = default;
  ~PartitionedArray() = default;

  /// These accessors are local: one rank may call them without the others.
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::int64_t extent(int axis) const {
    return shape_[static_cast<int>(detail::checked_index(axis, Rank))];
  }
  [[nodiscard]] std::int64_t size() const { return shape_.size(); }
  [[nodiscard]] std::int64_t size_bytes() const { return size() * element_size; }
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] DeviceGroup group() const { return detail::group_of(*state_); }

  /// The rows that any member holds, which may be none. Local.
  [[nodiscard]] Range rows(int member) const { return detail::rows_of(*state_, member); }

  /// A local member's rows, as a view that counts them from 0. Local.
  [[nodiscard]] Array<T, Rank> share(int member) const {
    Shape shape = shape_;
    shape[0] = rows(member).size();
    return {detail::share_of(*state_, member), shape};
  }

  /// Sets every element, without waiting.
  Event fill(const T& value) const { return detail::fill(*state_, &value, sizeof(T)); }

  /// What indexing gives: a read-only Element for host indices, and a Value otherwise.
  template <class... I>
  using At = std::conditional_t<std::same_as<detail::Indexing<int, I...>, Value<int>>, Value<T>, const Element<T>>;

  /// One element, as for an Array. A lambda may store only to the row of its first index, and read that row and those
  /// within the halo of it. The host can only read, and gets the value on every rank.
  // NOLINTBEGIN(readability-const-return-type)
  template <IntegerOperand I>
  requires(Rank == 1) At<I>
  operator[](const I& index) const { return (*this)(index); }

  template <IntegerOperand... I>
  requires(sizeof...(I) == Rank) At<I...>
  operator()(const I&... indices) const {
    if (detail::is_recording()) return open(false, indices...);
    std::int64_t flat = 0;
    int axis = 0;
    ((flat = flat * shape_[axis] + detail::checked_index(host_value(indices), shape_[axis]), ++axis), ...);
    std::array<std::byte, sizeof(T)> bytes{};
    detail::download(*state_, flat * element_size, element_size, bytes.data());
    return detail::FromCells{detail::cells_of(std::bit_cast<T>(bytes)).data()};
  }
  // NOLINTEND(readability-const-return-type)

  /// A reference to one element, for use in a lambda.
  template <IntegerOperand... I>
  requires(sizeof...(I) == Rank) [[nodiscard]] Var<T> ref(const I&... indices) const {
    if (!detail::is_recording()) throw ArgumentError("The host writes a PartitionedArray through share() or fill()");
    return open(true, indices...);
  }

  /// The elements of rows [begin, end), or all, on every rank. It waits for whatever writes them.
  template <HostInteger B, HostInteger E>
  [[nodiscard]] std::vector<T> to_vector(B begin, E end) const {
    const std::int64_t first = detail::to_index(begin);
    detail::check_slice(first, detail::to_index(end), shape_[0]);
    const std::int64_t row = empty() ? 0 : size() / shape_[0];
    std::vector<std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>> values(
        static_cast<std::size_t>((detail::to_index(end) - first) * row));
    detail::download(*state_, first * row * element_size, std::ssize(values) * element_size, values.data());
    if constexpr (std::same_as<T, bool>) {
      return std::vector<bool>(values.begin(), values.end());
    } else {
      return values;
    }
  }
  [[nodiscard]] std::vector<T> to_vector() const { return to_vector(0, shape_[0]); }

  [[nodiscard]] const detail::Partitioned& state() const { return *state_; }
  [[nodiscard]] detail::Indexed indexed() const { return {unbound_, shape_, detail::layout_of<T>, false, &state_}; }

 private:
  static constexpr std::int64_t element_size = sizeof(T);

  PartitionedArray(const DeviceGroup& group, const Shape& shape, Halo halo, const T* values)
      : state_(detail::make_partitioned(group, shape, Rank, element_size, halo, values)), shape_(shape) {}

  static const T* checked_data(const Shape& shape, std::span<const T> values) {
    detail::check_same_size("PartitionedArray", shape, detail::to_index(values.size()));
    return values.data();
  }

  template <class... I>
  auto open(bool live, const I&... indices) const {
    return detail::StartedBy{
        [this, live, cells = std::array{detail::cell_of(indices)...}](detail::Leaf* const* leaves) {
          detail::start_element(indexed(), cells.data(), leaves, live);
        }};
  }

  std::shared_ptr<detail::Partitioned> state_;
  Shape shape_;
  detail::View unbound_;  ///< A placeholder in a recorded lambda, replaced at launch by each member's own view.
};

/// Copies between arrays of one group and shape, without waiting.
template <Recordable T, int Rank>
Event copy(const PartitionedArray<T, Rank>& from, const PartitionedArray<T, Rank>& to) {
  return detail::copy(from.state(), to.state());
}

/// Copies all host values into an array of the same size. They may be changed as soon as it returns.
template <Recordable T, int Rank, HostRangeOf<T> R>
void copy(const R& from, const PartitionedArray<T, Rank>& to) {
  const std::span<const T> values(from);
  detail::check_same_size("copy", to.shape(), detail::to_index(values.size()));
  detail::upload(values.data(), to.state());
}

/// Copies the whole array into host memory of the same size, on every rank, and waits for it.
template <Recordable T, int Rank, WritableHostRangeOf<T> R>
void copy(const PartitionedArray<T, Rank>& from, R&& to) {
  const std::span<T> values(to);
  detail::check_same_size("copy", from.shape(), detail::to_index(values.size()));
  detail::download(from.state(), 0, from.size_bytes(), values.data());
}

}  // namespace gridloom
