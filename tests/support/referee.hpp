/// \file
/// Checks the library's calls against what OpenCL defines, whatever the driver lets pass. The shim tells it of them.
///
/// GRIDLOOM_TEST_REFEREE turns it on, and the test program then fails for any foul. With the value `unknown`, the
/// platform also takes a name that the library does not know.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace test::referee {

/// The least that OpenCL promises of `constant` memory. A refereed device claims no more.
inline constexpr std::size_t constant_bytes = 65536;

[[nodiscard]] bool is_on();
[[nodiscard]] bool hides_platform();

/// Each kind once.
[[nodiscard]] std::vector<std::string> fouls();

/// For each queue, how many of its commands are known to be complete.
using Clock = std::map<const void*, std::uint64_t>;

struct Use {
  const void* buffer;
  bool writes;
  bool constant = false;
};

void buffer_made(const void* buffer, std::size_t bytes, bool wraps_host_memory);
void sub_buffer_made(const void* buffer, const void* parent, std::size_t origin, std::size_t bytes);
void buffer_mapped(const void* buffer, bool mapped);

/// `event` may be null.
void command(const void* queue, std::span<const void* const> waits, const void* event, const std::vector<Use>& uses);

/// Of a queue's last command, or of an event.
[[nodiscard]] Clock clock_of(const void* object);
/// The host has been through a synchronization point.
void synchronized(const Clock& clock);

}  // namespace test::referee
