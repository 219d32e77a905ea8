#include "value/parameter.hpp"

#include <gridloom/error.hpp>

#include "memory/storage.hpp"
#include "record/recording.hpp"
#include "stream/capture.hpp"

namespace gridloom::detail {

ParameterState::ParameterState(Cell value) {
  cell = value;
  live = has_place = true;
  place = {.variable = this, .read_only = true, .is_parameter = true};
}

Cell ParameterState::read() {
  if (on_stream_thread()) {
    throw ArgumentError(
        "A stream's host function cannot read a Parameter, which may have changed since the function was submitted. "
        "Have "
        "a lambda store it in an array, and pass that to call()");
  }
  if (active_capture == nullptr) return cell;
  if (!is_recording()) {
    refuse_inside_capture("read a Parameter on the host",
                          "Every run would use today's value. Pass on the Parameter itself, and compute with it inside "
                          "a lambda");
  }
  active_capture->note_parameter(shared_from_this());
  Recording& recording = *Recording::active();
  // Until the array is bound, its offset only tells it from those of other parameters.
  const View unbound{.storage = nullptr, .offset = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(this))};
  const Cell first = constant_cell(std::int64_t{0});
  const auto address =
      static_cast<NodeId>(recording.element({unbound, Shape{1}, ir::layout_of_number(cell.scalar), true}, &first).bits);
  recording.arrays[recording.module[address].number].parameter = shared_from_this();
  return recording.add({.op = Op::load, .scalar = cell.scalar, .in = {address}});
}

View ParameterState::copy_on(DeviceState& device) {
  const std::scoped_lock lock(mutex_);
  for (const Copy& copy : copies_) {
    if (&copy.view.storage->device() == &device) return copy.view;
  }
  const CaptureScope at_once(nullptr);
  return copies_.emplace_back(Copy{allocate(Device(device), size_of(cell.scalar), Contents::uninitialized)}).view;
}

void ParameterState::publish() {
  const std::scoped_lock lock(mutex_);
  for (Copy& copy : copies_) {
    // A failure may have spoiled the last fill.
    const std::uint64_t failures = spoilings();
    if (copy.bits == cell.bits && copy.spoilings_seen == failures) continue;
    fill(copy.view, &cell.bits, copy.view.bytes);
    copy.bits = cell.bits;
    copy.spoilings_seen = failures;
  }
}

std::shared_ptr<ParameterState> make_parameter(Cell value) { return std::make_shared<ParameterState>(value); }

void set_parameter(ParameterState& parameter, Cell value) {
  refuse_inside_lambda("assign to a Parameter; keep a number that the device changes in an Array");
  refuse_inside_capture("assign to a Parameter", "Assign between runs, or use a second Parameter");
  parameter.cell = value;
}

Leaf* leaf_of(ParameterState& parameter) { return &parameter; }

const void* value_of(const ParameterState& parameter) { return &parameter.cell.bits; }

}  // namespace gridloom::detail
