/// \file
/// A DeviceGroup over MPI ranks (docs/several-devices.md). Link `gridloom::mpi`.
#pragma once

#include <mpi.h>

#include <vector>

#include <gridloom/gridloom.hpp>

namespace gridloom::mpi {

/// A group with a member for each rank of the communicator, all of which must call this. It works in a duplicate of the
/// communicator, which lasts until MPI_Finalize, so make a group once. Use it from one thread at a time.
/// Below MPI_THREAD_SERIALIZED that must be the thread that started MPI: on another, a call that needs MPI throws
/// ArgumentError. The group and its arrays may be destroyed on any thread.
///
/// A rank takes one of `choices` by its rank on its node, starting again where they run out. With none given, those are
/// the default device and similar_devices(); an index in GRIDLOOM_DEVICE stands for that device alone.
///
/// If a call on the group fails on one rank, or a rank drops the group or finalizes early, the others throw an Error
/// that names that rank and its message, in place of waiting for it. The group is of no further use then.
[[nodiscard]] DeviceGroup group(MPI_Comm communicator, Shares shares = Shares::equal,
                                const std::vector<Device>& choices = {});

/// The same, with this rank's own device and weight.
[[nodiscard]] DeviceGroup group(MPI_Comm communicator, const Device& device, double weight = 1);

}  // namespace gridloom::mpi
