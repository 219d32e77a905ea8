#include <gridloom/interop.hpp>
//
#include <boost/compute/algorithm/copy_if.hpp>
#include <boost/compute/algorithm/inclusive_scan.hpp>
#include <boost/compute/algorithm/min_element.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/iterator/buffer_iterator.hpp>
#include <boost/compute/iterator/transform_iterator.hpp>
#include <boost/compute/iterator/zip_iterator.hpp>
#include <boost/compute/lambda.hpp>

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

  [[nodiscard]] std::vector<float> first(std::int64_t count) const { return array_.slice(0, count).to_vector(); }
  std::vector<float> operator()() const { return array_.to_vector(); }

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

Prepared min(Floats x) {
  return scalar_job([xs = Input(x)] {
    float least = 0;
    compute::reduce(xs.begin(), xs.end(), &least, compute::min<float>(), queue());
    return least;
  });
}

Prepared argmin(Floats x) {
  return scalar_job(
      [xs = Input(x)] { return static_cast<float>(compute::min_element(xs.begin(), xs.end(), queue()) - xs.begin()); });
}

Prepared dot(Floats x, Floats y) {
  // inner_product() would take one work-item's serial path for floats.
  return scalar_job([xs = Input(x), ys = Input(y)] {
    const auto products =
        compute::make_transform_iterator(compute::make_zip_iterator(boost::make_tuple(xs.begin(), ys.begin())),
                                         compute::lambda::get<0>(compute::_1) * compute::lambda::get<1>(compute::_1));
    float total = 0;
    compute::reduce(products, products + (xs.end() - xs.begin()), &total, queue());
    return total;
  });
}

Prepared scan(Floats x) {
  const Input out(x);
  return {[out, in = Input(x)] {
            compute::inclusive_scan(in.begin(), in.end(), out.begin(), queue());
            queue().finish();
          },
          out};
}

Prepared select(Floats x, float limit) {
  const Input out(x);
  const auto count = std::make_shared<std::int64_t>();
  return {[=, in = Input(x)] {
            *count = compute::copy_if(in.begin(), in.end(), out.begin(), compute::_1 > limit, queue()) - out.begin();
            queue().finish();
          },
          [=] { return out.first(*count); }};
}

Prepared sort(Floats x) {
  const Input keys(x);
  return {[keys] {
            compute::sort(keys.begin(), keys.end(), queue());
            queue().finish();
          },
          keys,
          [keys, in = Input(x)] {
            compute::copy(in.begin(), in.end(), keys.begin(), queue());
            queue().finish();
          }};
}

}  // namespace bench::boost_compute
