/// \file
/// What receives a thread's calls inside capture(). The room `graph` implements it, and the rooms below that call it.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include <gridloom/detail/argument.hpp>

#include "queue/capturing.hpp"
#include "stream/submit.hpp"

namespace gridloom::detail {

struct ClosureUse;
struct KernelState;
struct ParameterState;
class Recording;
class Variants;
struct WholeReduction;

class Capture {
 public:
  Capture() = default;
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  virtual ~Capture() = default;

  /// Something that a replay does by calling `run`, which must own all that it needs.
  virtual void add_action(std::string_view label, std::span<const Use> uses, std::function<Event()> run) = 0;
  /// As launch().
  virtual void add_launch(KernelState& kernel, const Grid& grid, std::span<const Argument> arguments,
                          std::span<const Use> uses) = 0;

  // These give false for a call that cannot be kept whole. The caller then goes on, and its commands are captured.

  virtual bool add_loop(const Recording& recording, const ClosureUse& use) = 0;
  virtual bool add_reduction(const WholeReduction& reduction) = 0;
  virtual bool add_fill(const View& view, const void* element, std::int64_t element_size) = 0;
  /// Between disjoint ranges on one device.
  virtual bool add_copy(const View& from, const View& to) = 0;

  /// As detail::allocate() and allocate_copy(). Each replay gives the memory its first contents again.
  virtual View allocate(const Device& device, std::int64_t bytes, Contents contents) = 0;
  virtual View allocate_copy(const Device& device, const void* from, std::int64_t bytes) = 0;
  /// Memory that starts as zeros, for a kernel that leaves it so.
  virtual View allocate_counters(const Device& device, std::int64_t bytes) = 0;

  /// A graph chooses its kernels once, for all its runs, so what earlier launches have seen has no say.
  virtual std::shared_ptr<Variants> variants_of(const DeviceState& device, const std::string& key) = 0;

  /// Notes that a lambda reads the parameter from its device's copy.
  virtual void note_parameter(const std::shared_ptr<ParameterState>& parameter) = 0;
};

}  // namespace gridloom::detail
