#pragma once

#include <map>

#include "cluster/index_analysis.hpp"
#include "cluster/spread.hpp"
#include "cluster/tallies.hpp"

namespace gridloom::detail {

/// A recording that runs on each member in turn, with that member's memory in place of its arrays.
class SpreadLambda : public Spread {
 public:
  /// `others` are arrays that the call uses outside the recording. Throws ArgumentError for an access that could not
  /// work on every partition.
  SpreadLambda(Recording& recording, const Space& space, std::span<const ArrayUse> others = {});

  void bind(int member, bool with_halos);
  /// Call it after the launches. It adds what each member has tallied to the lambda's own tallies.
  void add_up_tallies();

 private:
  /// An array of which a member holds more or less than whole rows. The kernel sees what is held as a plain array, and
  /// takes the first held index off each of its own.
  struct Shifted {
    Holdings holdings;
    int axes = 0;
    std::uint32_t first_slot = 0;  ///< Of those first indices.
  };

  void check_store(const IndexAnalysis& indices, const Partitioned& array, NodeId element) const;
  void note_read(const IndexAnalysis& indices, const Partitioned& array, NodeId element);
  Holdings bring_anywhere(const IndexAnalysis& indices, std::size_t number);
  void shift_indices();
  /// The only member of a group holds whole arrays, so its launches can be fused as those of an Array are.
  void make_arrays_plain();
  void bind_shifted(std::size_t number, const Shifted& shifted, int member);
  const SplitTally& tally(std::size_t number);

  Recording& recording_;
  std::vector<View> recorded_;
  std::vector<std::shared_ptr<Partitioned>> made_plain_;  ///< Keeps those alive.
  // By the number of the array.
  std::map<std::size_t, Shifted> shifted_;
  std::map<std::size_t, SplitTally> tallies_;
};

}  // namespace gridloom::detail
