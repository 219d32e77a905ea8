/// \file
/// Pipelines: their overlap, their cost for an item, and their memory.
#include <fmt/core.h>

#include <thread>

#include "raw_opencl.hpp"
//
#include <gridloom/gridloom.hpp>

#include "peers/peers.hpp"
#include "resident.hpp"

namespace bench {
namespace {

using namespace gridloom;

void assembly_line() {
  if (!wanted("assembly line")) return;
  const auto nap = [](int milliseconds) {
    return [=](int&) { std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds)); };
  };
  const PipelineReport report = Pipeline<int>(2).host("A", nap(100)).host("B", nap(300)).run(10);
  note("assembly line", fmt::format("{} items in {:.1f} ms; the ideal is 3100, and the target 3131", report.items,
                                    1e3 * report.seconds));
  record("assembly line", "gridloom", "us", 1e6 * report.seconds);
}

void overlap() {
  if (!wanted("pipeline overlap") || !on_gpu()) return;
  const std::int64_t n = large_size();
  constexpr std::int64_t chunk = 1 << 22;
  const Floats x = uniform(0, n);
  const PinnedArray<float> in(n);
  std::copy(x.begin(), x.end(), in.host().begin());
  const auto part = [](const PinnedArray<float>& all, std::int64_t item) {
    return all.slice(item * chunk, (item + 1) * chunk);
  };
  const PinnedArray<float> out(n);
  const auto upload = [&](const Array<float>& slot, std::int64_t item) { copy(part(in, item), slot); };
  const auto compute = [](const Array<float>& slot) {
    parallel_for(chunk, [&](auto i) { slot[i] = 2 * slot[i] + 1; });
  };
  const auto download = [&](const Array<float>& slot, std::int64_t item) { copy(slot, part(out, item)); };
  Pipeline line(4, [] { return Array<float>(chunk); });
  line.device("upload", upload).device("compute", compute).device("download", download);
  const auto in_series = [&] {
    for (std::int64_t item = 0; item < n / chunk; ++item) {
      upload(line.slot(0), item);
      compute(line.slot(0));
      download(line.slot(0), item);
    }
    current_stream().wait();
  };
  const Array<float> source(x);
  const Array<float> target(n);
  const std::array<Stream, 2> streams;
  const auto both_ways = [&] {
    const StreamScope up(streams[0]);
    copy(in, target);
    const StreamScope down(streams[1]);
    copy(source, out);
    current_device().wait();
  };
  const auto error = [&](float scale, float shift) {
    return [=, &out] {
      const auto values = out.host();
      const double found = relative_error(Floats(values), [&](std::size_t i) { return scale * x[i] + shift; });
      std::fill(values.begin(), values.end(), 0.0f);
      return found;
    };
  };
  compare({"pipeline overlap", 8.0 * static_cast<double>(n)},
          {{"gridloom", [&] { line.run(n / chunk); }, error(2, 1)},
           {"two pinned copies at once", both_ways, error(1, 0), 0.9},
           {"in series", in_series, error(2, 1), 1.6}});
}

void pageable(bool up) {
  const std::string name = up ? "pageable upload" : "pageable download";
  if (!wanted(name) || !on_gpu()) return;
  const Floats x = uniform(0, large_size() / 2);
  std::vector<float> host(x.begin(), x.end());
  const Array<float> ours(x);
  const Array<float> theirs(x);
  cl_mem buffer = interop::buffer(theirs);
  cl_command_queue queue = raw::new_queue(default_device());
  const auto by_driver = [&] {
    raw::check(up ? clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, x.size_bytes(), host.data(), 0, nullptr, nullptr)
                  : clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, x.size_bytes(), host.data(), 0, nullptr, nullptr));
    raw::check(clFinish(queue));
  };
  if (up) {
    ours.fill(0);
    theirs.fill(0).wait();
  } else {
    std::fill(host.begin(), host.end(), 0.0f);
  }
  const auto error = [&](const Array<float>& array) {
    return [&] {
      const std::vector<float> arrived = up ? array.to_vector() : std::exchange(host, std::vector<float>(x.size()));
      return relative_error(arrived, [&](std::size_t i) { return x[i]; });
    };
  };
  compare({name, static_cast<double>(x.size_bytes()), 0},
          {{"gridloom", [&] { up ? copy(host, ours) : copy(ours, host); }, error(ours)},
           {"the driver", by_driver, error(theirs), up ? 2.0 : 0}});
}

/// Three device stages, each a kernel that does next to nothing.
void cost_of_an_item() {
  if (!wanted("pipeline item")) return;
  constexpr int items = 4000;
  constexpr std::size_t depth = 4;
  const char* source = "kernel void advance(global int* x) { *x += 1; }";
  const Kernel step = Program::from_source(source).kernel("advance");
  Pipeline line(depth, [] { return Array<int>(1); });
  for (const char* name : {"first", "second", "third"})
    line.device(name, [&](const Array<int>& x) { step(Grid{.global = 1, .local = 1}, x); });

  cl_kernel kernel = clCreateKernel(
      raw::build(interop::context(default_device()), interop::device_id(default_device()), source), "advance", nullptr);
  const std::array queues{raw::new_queue(default_device()), raw::new_queue(default_device()),
                          raw::new_queue(default_device())};
  std::vector<Array<int>> slots;
  std::vector<cl_mem> buffers;
  while (slots.size() < depth) buffers.push_back(interop::buffer(slots.emplace_back(1)));
  default_device().wait();
  const auto raw_chain = [&](bool host_waits) {
    return [&, host_waits] {
      std::array<cl_event, depth> last{};
      for (std::size_t item = 0; item < items; ++item) {
        cl_event& before = last[item % depth];
        for (cl_command_queue queue : queues) {
          const std::size_t one = 1;
          cl_event done = nullptr;
          raw::check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[item % depth]));
          raw::check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, before != nullptr ? 1 : 0,
                                            before != nullptr ? &before : nullptr, host_waits ? nullptr : &done));
          raw::check(host_waits ? clFinish(queue) : clFlush(queue));
          if (before != nullptr) clReleaseEvent(before);
          before = done;
        }
      }
      raw::check(clFinish(queues.back()));
      for (cl_event event : last) {
        if (event != nullptr) clReleaseEvent(event);
      }
    };
  };
  const auto error = [](const Array<int>& slot) {
    return [slot] {
      const int count = slot[0];
      slot.fill(0).wait();
      return relative_error(count, 3.0 * items / depth);
    };
  };
  compare({"pipeline item", 0, 0, items}, {{"gridloom", [&] { line.run(items); }, error(line.slot(0))},

                                           {"a raw chain", raw_chain(false), error(slots[0]), 1 / 1.2},
                                           {"raw, with host waits", raw_chain(true), error(slots[0]), 1}});
}

void memory_over_a_long_run() {
  if (!wanted("pipeline memory")) return;
  constexpr std::int64_t items = 1'000'000;
  std::vector<double> resident;
  Pipeline line(8, [] { return Array<std::int64_t>(1); });
  line.device("count", [&](const Array<std::int64_t>& x, std::int64_t item) {
    if (item == items / 10 || item == items - 1) resident.push_back(resident_mebibytes());
    parallel_for(1, [&](auto i) { x[i] += 1; });
  });
  line.host("pass", [](const Array<std::int64_t>&) {}).run(items);
  if (line.slot(0)[0] != items / line.depth()) throw std::runtime_error("The pipeline lost items");
  note("pipeline memory",
       fmt::format("{:.1f} MiB resident after 10^5 items, and {:.1f} after 10^6", resident[0], resident[1]));
}

const Suite pipeline_suite([] {
  assembly_line();
  overlap();
  pageable(true);
  pageable(false);
  cost_of_an_item();
  memory_over_a_long_run();
});

}  // namespace
}  // namespace bench
