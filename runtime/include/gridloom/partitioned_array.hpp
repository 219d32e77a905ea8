/// \file
/// Arrays that are split over several devices or ranks (docs/several-devices.md).
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <gridloom/array.hpp>
#include <gridloom/device_group.hpp>
#include <gridloom/stencil.hpp>

namespace gridloom {

/// How far a point may read beyond its own cell, along each axis that is split.
struct Halo {
  std::int64_t rows = 0;
};

/// Into how many parts each of an array's first two or three axes is split, as in `Blocks{4, 2, 2}`. There must be a
/// block for each member, and members take them in row-major order. With no counts, only the first axis is split.
struct Blocks {
  Blocks() = default;
  template <HostInteger... I>
  requires(sizeof...(I) >= 1 && sizeof...(I) <= 3) explicit Blocks(I... parts) : counts(parts...) {}
  explicit Blocks(const Shape& parts) : counts(parts) {}

  Shape counts;
};

/// The Blocks with the least surface that split up to the first `axes` axes. They have a count for each of the shape's
/// first three. Throws ArgumentError unless `axes` is from 1 to 3.
[[nodiscard]] Blocks balanced_blocks(const DeviceGroup& group, const Shape& shape, int axes = 3);

namespace detail {

std::shared_ptr<Partitioned> make_partitioned(const DeviceGroup& group, const Shape& shape, int rank,
                                              std::int64_t element_size, Halo halo, const Blocks& blocks,
                                              const void* values);
/// Another name for the array, under which a lambda may read any of it. `outside` is a constant boundary's element.
std::shared_ptr<Partitioned> make_anywhere(const std::shared_ptr<Partitioned>& array,
                                           std::optional<Boundary::Rule> rule, const void* outside);
/// Its shape and, for an Anywhere with a boundary, what may be read beyond that.
Shape indexed_shape(const Partitioned& array);

// These throw an ArgumentError that starts with `where`.
void require_one_group(const Partitioned& a, const Partitioned& b, std::string_view where);
/// They must also be split in the same places.
void require_alike(const Partitioned& a, const Partitioned& b, std::string_view where);

DeviceGroup group_of(const Partitioned& array);
Range indices_of(const Partitioned& array, int member, int axis);
Strided share_of(const Partitioned& array, int member);
Event fill(const Partitioned& array, const void* element);
Event copy(const Partitioned& from, const Partitioned& to);
/// Each process takes its members' rows from the whole.
void upload(const void* from, const Partitioned& to);
/// Bytes of the whole array, on every process: whole rows, or one element.
void download(const Partitioned& from, std::int64_t first, std::int64_t bytes, void* to);

}  // namespace detail

/// What PartitionedArray::anywhere() gives: a handle through which a lambda reads the array's present elements.
template <Recordable T, int Rank>
class Anywhere {
 public:
  Anywhere(std::shared_ptr<detail::Partitioned> state, const Shape& shape)
      : state_(std::move(state)), shape_(detail::indexed_shape(*state_)), margin_((shape_[0] - shape[0]) / 2) {}

  // NOLINTBEGIN(readability-const-return-type)
  template <IntegerOperand I>
  requires(Rank == 1) const Value<T> operator[](const I& index) const { return (*this)(index); }

  /// Throws ArgumentError outside a lambda.
  template <IntegerOperand... I>
  requires(sizeof...(I) == Rank) const Value<T> operator()(const I&... indices) const {
    if (!detail::is_recording()) throw ArgumentError("anywhere() is for lambdas; the host indexes the array itself");
    int axis = 0;
    const std::array cells{(margin_ != 0 && axis++ < 3
                                ? detail::cell_of(cast<std::int64_t>(indices) + constant(margin_))
                                : detail::cell_of(indices))...};
    return detail::StartedBy{[&](detail::Leaf* const* leaves) {
      detail::start_element({unbound_, shape_, detail::layout_of<T>, true, &state_}, cells.data(), leaves, false);
    }};
  }
  // NOLINTEND(readability-const-return-type)

 private:
  std::shared_ptr<detail::Partitioned> state_;
  Shape shape_;
  std::int64_t margin_;  ///< How far an index may lie before the start. A recording counts from there.
  detail::View unbound_;
};

/// A shared handle to row-major elements, of which each member of a group holds a run of rows, which are indices of the
/// first axis, or else one of some Blocks. Arrays of one group are split alike if they have the same Blocks, and the
/// same extents along those axes.
///
/// parallel_for(), kernels, reductions and stencil() take it as they take an Array, with the indices of the whole.
/// Over MPI every rank must make the same calls in the same order, except those that are marked as local.
template <Recordable T, int Rank = 1>
requires(Rank >= 1 && Rank <= max_rank && Storable<T> && !std::is_const_v<T>) class PartitionedArray {
 public:
  using element_type = T;
  using value_type = T;
  static constexpr int rank = Rank;

  /// Zeroed elements. Throws OutOfMemory or, for a bad shape, halo or blocks, ArgumentError.
  PartitionedArray(const DeviceGroup& group, const Shape& shape, Halo halo = {}, const Blocks& blocks = Blocks())
      : PartitionedArray(group, shape, halo, blocks, nullptr) {}

  /// A copy of all host values, in row-major order. They must be as many as the shape holds.
  template <HostRangeOf<T> R>
  PartitionedArray(const DeviceGroup& group, const Shape& shape, const R& values, Halo halo = {},
                   const Blocks& blocks = Blocks())
      : PartitionedArray(group, shape, halo, blocks, checked_data(shape, values)) {}
  template <HostRangeOf<T> R>
  requires(Rank == 1) PartitionedArray(const DeviceGroup& group, const R& values, Halo halo = {})
      : PartitionedArray(group, Shape{std::span<const T>(values).size()}, values, halo) {}

  explicit PartitionedArray(std::shared_ptr<detail::Partitioned> state)
      : state_(std::move(state)), shape_(detail::indexed_shape(*state_)) {}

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

  /// The indices along an axis that any member holds, which may be none. Local.
  [[nodiscard]] Range indices(int member, int axis) const { return detail::indices_of(*state_, member, axis); }
  [[nodiscard]] Range rows(int member) const { return indices(member, 0); }

  /// A local member's elements, as a view that counts them from 0. A block need not be dense. The member sends its
  /// halos again for the next launch that reads them, and for each while the view lives. Local.
  [[nodiscard]] Array<T, Rank> share(int member) const { return Array<T, Rank>(detail::share_of(*state_, member)); }

  /// For a lambda to read at any indices, whatever the loop's other arrays. Each launch brings a member the range of
  /// indices that its points may read, as far as the host can tell. Call it outside the lambda. Local.
  [[nodiscard]] Anywhere<T, Rank> anywhere() const { return {detail::make_anywhere(state_, {}, nullptr), shape_}; }
  /// The same, and along the first three axes an index may lie beyond either end by as much as the halo.
  template <BoundaryOf<T> B>
  [[nodiscard]] Anywhere<T, Rank> anywhere(const B& boundary) const {
    if constexpr (std::same_as<B, Boundary>) {
      const T zero{};
      return {detail::make_anywhere(state_, boundary.rule, &zero), shape_};
    } else {
      const auto outside = static_cast<T>(boundary.value);
      return {detail::make_anywhere(state_, Boundary::Rule::constant, &outside), shape_};
    }
  }

  /// Sets every element, without waiting.
  Event fill(const T& value) const { return detail::fill(*state_, &value); }

  /// What indexing gives: a read-only Element for host indices, and a Value otherwise.
  template <class... I>
  using At = std::conditional_t<std::same_as<detail::Indexing<int, I...>, Value<int>>, Value<T>, const Element<T>>;

  /// One element, as for an Array. Along the axes that are split, a lambda may store only at its own indices, and read
  /// within the halo of those. The host can only read, and gets the value on every rank.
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

  PartitionedArray(const DeviceGroup& group, const Shape& shape, Halo halo, const Blocks& blocks, const T* values)
      : state_(detail::make_partitioned(group, shape, Rank, element_size, halo, blocks, values)), shape_(shape) {}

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

/// Copies elements in row-major order between arrays of one group and size. It does not wait if they are split alike.
template <Recordable T, int FromRank, int ToRank>
Event copy(const PartitionedArray<T, FromRank>& from, const PartitionedArray<T, ToRank>& to) {
  return detail::copy(from.state(), to.state());
}

/// Copies from an Array that every rank has, or to one on every rank. Both wait, and pass through the host.
template <Recordable T, SameElement<T> From, int FromRank, int ToRank>
void copy(const Array<From, FromRank>& from, const PartitionedArray<T, ToRank>& to) {
  detail::check_same_size("copy", to.shape(), from.size());
  detail::upload(from.host_read().data(), to.state());
}
template <Recordable T, int FromRank, int ToRank>
void copy(const PartitionedArray<T, FromRank>& from, const Array<T, ToRank>& to) {
  detail::check_same_size("copy", to.shape(), from.size());
  detail::download(from.state(), 0, from.size_bytes(), to.host_overwrite().data());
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
