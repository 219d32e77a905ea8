/// \file
/// How a matrix product is cut into blocks for a device.
#pragma once

#include <cstdint>
#include <vector>

#include <gridloom/device.hpp>

namespace gridloom::detail {

/// The inner axis is cut into slices of this length, which is part of a product's order.
inline constexpr std::int64_t slice_length = 1024;

/// matmul.cl's loom_strides, in elements. For an input `inner` is the axis that is summed over, and for an output the
/// columns.
struct MatrixStrides {
  std::int64_t origin, batch, outer, inner;
};

/// matmul.cl's loom_product.
struct Product {
  std::int64_t batches, rows, columns, depth;
  /// Where slices run side by side: the first of this launch, how many, and the distance between their sums. Otherwise
  /// all 0, and each block takes one slice after another.
  std::int64_t first_slice = 0, slices = 0, part = 0;
  std::int64_t blocks = 0;  ///< Of this launch.
  MatrixStrides a{}, b{}, c{};
  MatrixStrides sums{};  ///< Of the totals so far.
};

/// A work-group's block of the output.
struct Blocking {
  int height, width;
  int step;                   ///< How much of the inner axis is staged at a time.
  int rows = 0, columns = 0;  ///< On a GPU: of a work-item.
  int stages = 0;             ///< For tensor cores: how many steps are staged at once.

  [[nodiscard]] int group_size() const { return rows == 0 ? 1 : height / rows * (width / columns); }
  [[nodiscard]] bool has_large_patches() const { return rows * columns > 64; }
  [[nodiscard]] std::int64_t count(const Product& product) const;
};

/// What, beside the extents, decides how fast a blocking is.
struct ProductTraits {
  std::int64_t size;  ///< Of a sum, in bytes.
  bool for_cpu;
  bool are_wide;  ///< Both inputs can be loaded 16 bytes at a time.
  /// They are also dense along their outer axes, and a work-item may have 255 registers.
  bool suits_large_patches;
};

/// Those that fit the device, the fastest first.
std::vector<Blocking> blockings_for(const Product& product, const ProductTraits& traits, const Capabilities& device);

/// For tensor cores, where a kernel may declare at least so many bytes of local memory. Its groups have up to 256.
Blocking tensor_blocking(const Product& product, std::int64_t local_bytes, const Capabilities& device);

/// How many slices a launch should take side by side, so that the device is full. 1 for each in turn.
std::int64_t slices_at_once(const Product& product, const Blocking& blocking, const Capabilities& device);

}  // namespace gridloom::detail
