/// \file
/// Carries parcels between members.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cluster/group.hpp"
#include "cluster/halo_ledger.hpp"
#include "cluster/holding.hpp"

namespace gridloom::detail {

/// The parcels of one array, and the memory that they come from and go to.
struct Shipment {
  Holdings sources;
  Holdings targets;
  std::int64_t cell_bytes;
  std::vector<Parcel> parcels{};
  std::optional<Beyond> beyond{};
  std::shared_ptr<HaloLedger> ledger{};  ///< If set, parcels that are fresh stay where they are.
  /// Whether the parcels between two members share one message. Whole rows need no packing if they do not.
  bool bundles = true;
};

/// What is launched between its two steps runs while the parcels travel. Inside a capture, each run of the graph takes
/// those steps, and finds out then what is fresh.
class Exchange {
 public:
  /// `purpose` is as for a Transport.
  Exchange(std::shared_ptr<Group> group, std::string purpose, std::vector<Shipment> shipments);

  /// Packs the parcels. Gives false if it is already clear that none will arrive.
  bool start() const;
  /// Sends and receives them, and unpacks them without waiting.
  void finish() const;

  void run() const {
    start();
    finish();
  }

 private:
  class State;

  std::shared_ptr<State> state_;
};

}  // namespace gridloom::detail
