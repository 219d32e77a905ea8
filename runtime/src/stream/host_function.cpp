#include <gridloom/error.hpp>
#include <gridloom/host_function.hpp>

#include "base/system.hpp"
#include "memory/host_memory.hpp"
#include "memory/storage.hpp"
#include "memory/transfer.hpp"
#include "stream/submit.hpp"

namespace gridloom::detail {
namespace {

/// An array argument. It holds the buffer and not the Storage, which may be destroyed before the function runs.
struct Reached {
  DeviceState* device;
  Buffer buffer;
  std::byte* host;  ///< Null if the host cannot address the memory, so that it must be downloaded.
  Interval range;
  bool writes;
};

struct HostCall {
  std::shared_ptr<void> library;  ///< Keeps the function's code loaded. Declared first, to be destroyed last.
  std::function<void(void* const*)> function;
  std::vector<Reached> arguments;

  void operator()(const Placement& /*at*/) const;
};

void HostCall::operator()(const Placement& /*at*/) const {
  std::vector<void*> memory;
  std::vector<std::shared_ptr<std::byte>> copies(arguments.size());
  for (const Reached& argument : arguments) {
    if (argument.host != nullptr || argument.range.size() == 0) {
      memory.push_back(argument.host != nullptr ? argument.host + argument.range.begin : nullptr);
    } else {
      copies[memory.size()] = allocate_host(argument.range.size(), true);
      memory.push_back(copies[memory.size()].get());
      read_now(*argument.device, argument.buffer, argument.range, memory.back());
    }
  }
  // Write back even if the function throws, so that the result matches a device that shares the host's memory.
  std::exception_ptr failure;
  try {
    function(memory.data());
  } catch (...) {
    failure = std::current_exception();
  }
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    if (copies[k] && arguments[k].writes)
      write_now(*arguments[k].device, arguments[k].buffer, arguments[k].range, memory[k]);
  }
  if (failure) throw HostException{library, failure};
}

}  // namespace

Event call_on_host(const Stream& stream, std::function<void(void* const*)> function,
                   std::initializer_list<HostArgument> arguments) {
  refuse_after_fork();
  refuse_inside_host_function("launch, fill or copy");
  close_unused_libraries();
  // call() is a template, so the return address lies in the same plugin as the function.
  std::shared_ptr<void> library = keep_loaded(__builtin_return_address(0));
  std::vector<Use> uses;
  std::vector<Reached> reached;
  for (const auto& [view, writes] : arguments) {
    for (const Use& earlier : uses) {
      if ((writes || earlier.writes) && overlap(view, *earlier.view))
        throw ArgumentError("call: two of the arrays overlap; pass one, or make both const");
    }
    uses.push_back({&view, writes});
    const Storage* storage = view.storage.get();
    if (storage != nullptr) storage->check_host_access(writes ? Access::read_write : Access::read);
    reached.push_back(storage == nullptr ? Reached{}
                                         : Reached{&storage->device(), storage->buffer(), storage->host_address(),
                                                   range_of(view), writes});
  }
  const auto later = [&]() -> Enqueue { return HostCall{std::move(library), std::move(function), std::move(reached)}; };
  const StreamScope on(stream);
  return submit(stream.queue()->device(), uses, {.label = "host function", .later = later, .on_host = true});
}

}  // namespace gridloom::detail
