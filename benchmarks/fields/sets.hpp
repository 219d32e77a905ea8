/// \file
/// All the loops. To drop a set, delete its file and its line here.
#pragma once

#include <string>

#include "fields/eighth_set.hpp"
#include "fields/fifth_set.hpp"
#include "fields/first_set.hpp"
#include "fields/fourth_set.hpp"
#include "fields/language.hpp"
#include "fields/loop.hpp"
#include "fields/second_set.hpp"
#include "fields/seventh_set.hpp"
#include "fields/sixth_set.hpp"
#include "fields/third_set.hpp"

namespace bench::fields::LANGUAGE {

/// Calls `function(loop)` for each loop, sized for a GPU or a CPU.
void for_each_loop(bool gpu, const auto& function) {
  for_items(std::tuple_cat(loop_set<1>, loop_set<2>, loop_set<3>, loop_set<4>, loop_set<5>, loop_set<6>, loop_set<7>,
                           loop_set<8>),
            [&]<class Loop>(const Loop&, std::size_t) { function(Loop{gpu}); });
}

/// What `function(loop)` gives for the loop of this name.
template <class Result>
Result with_loop(const std::string& name, bool gpu, const auto& function) {
  Result result;
  for_each_loop(gpu, [&](const auto& loop) {
    if (name == loop.name) result = function(loop);
  });
  return result;
}

}  // namespace bench::fields::LANGUAGE
