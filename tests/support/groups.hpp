/// \file
/// The groups that partitioned arrays are tested on: of devices, or of ranks where GRIDLOOM_TEST_MPI is set.
#pragma once

#include <vector>

#include <gridloom/partitioned_array.hpp>

namespace test {

const std::vector<gridloom::DeviceGroup>& groups();

/// Groups whose members share one device, and so its kernels. Some have uneven and empty shares.
std::vector<gridloom::DeviceGroup> groups_on_one_device();

/// Every way to split the first `axes` axes over a group.
std::vector<gridloom::Blocks> all_blocks(const gridloom::DeviceGroup& group, int axes);

/// Whether MPI has been started.
bool over_mpi();

/// Starts MPI while it lives, if GRIDLOOM_TEST_MPI is set.
class MpiSession {
 public:
  MpiSession();
  ~MpiSession();
  MpiSession(const MpiSession&) = delete;
  MpiSession& operator=(const MpiSession&) = delete;
};

}  // namespace test

/// Runs the rest of the test with each `group`.
#define ON_EACH_GROUP()                                                               \
  const auto group_number = GENERATE(std::size_t{0}, std::size_t{1}, std::size_t{2}); \
  const DeviceGroup& group = test::groups().at(group_number);                         \
  INFO("group " << group_number << ", of " << group.size())

#define ON_GROUPS_OF_ONE_DEVICE()                                                                  \
  const DeviceGroup group = GENERATE(Catch::Generators::from_range(test::groups_on_one_device())); \
  INFO("a group of " << group.size() << ", whose last weight is " << group.weights().back())
