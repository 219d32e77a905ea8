#include <gridloom/interop.hpp>
//
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/transform_reduce.hpp>
#include <boost/compute/iterator/buffer_iterator.hpp>

#include "peers/peers.hpp"

namespace bench::boost_compute {
namespace {

namespace compute = boost::compute;

compute::command_queue& queue() {
  static compute::command_queue instance(gridloom::interop::queue(gridloom::Stream()));
  return instance;
}

/// Memory of the same kind as gridloom's contender has.
class Input {
 public:
  explicit Input(Floats values) : array_(values), buffer_(gridloom::interop::buffer(array_)) {}

  [[nodiscard]] auto begin() const { return compute::make_buffer_iterator<float>(buffer_); }
  [[nodiscard]] auto end() const { return begin() + array_.size(); }

 private:
  gridloom::Array<float> array_;
  compute::buffer buffer_;
};

}  // namespace

Prepared sum(Floats x) {
  return scalar_job([xs = Input(x)] {
    float total = 0;
    compute::reduce(xs.begin(), xs.end(), &total, queue());
    return total;
  });
}

Prepared dot(Floats x, Floats y) {
  // inner_product() would take one work-item's serial path for floats.
  return scalar_job([xs = Input(x), ys = Input(y)] {
    float total = 0;
    compute::transform_reduce(xs.begin(), xs.end(), ys.begin(), &total, compute::multiplies<float>(), compute::plus<float>(), queue());
    return total;
  });
}

}  // namespace bench::boost_compute
