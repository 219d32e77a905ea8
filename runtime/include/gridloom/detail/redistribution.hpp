/// \file
/// The same elements, split over a group in another way. What these give has no halos, and need not be split as a new
/// array of its shape would be.
#pragma once

#include <functional>
#include <memory>

#include <gridloom/partitioned_array.hpp>

namespace gridloom::detail {

/// Uninitialized elements of another size, split as `model` is.
std::shared_ptr<Partitioned> make_like(const Partitioned& model, std::int64_t element_size);
template <class U, class T>
PartitionedArray<U> array_like(const PartitionedArray<T>& model) {
  return PartitionedArray<U>(make_like(model.state(), sizeof(U)));
}

/// For reading: the elements in row-major order, with rank 1. Only an array in blocks is copied.
std::shared_ptr<Partitioned> flattened(const Partitioned& array);
template <class T, int Rank>
PartitionedArray<T> flattened(const PartitionedArray<T, Rank>& array) {
  return PartitionedArray<T>(flattened(array.state()));
}

/// For reading: the elements of `array`, split as a flattened array of as many is.
std::shared_ptr<Partitioned> flattened_like(const Partitioned& array, const Partitioned& flat);

/// A new array of rank 1, split as usual, of what `part` gives for each member in turn. Messages call that `what`.
std::shared_ptr<Partitioned> concatenated(const char* what, const Partitioned& source, std::int64_t element_size,
                                          const std::function<View(int member)>& part);

/// Calls `work` with parts of two arrays of one shape, which may be the same array, and in which each line along the
/// axis is whole. It may change the second, and also the first if `changes_both`. The arrays have a rank of at least 2.
Event on_whole_lines(const char* what, const Partitioned& first, const Partitioned& second, int axis, bool changes_both,
                     const std::function<void(const Strided& first, const Strided& second)>& work);

}  // namespace gridloom::detail
