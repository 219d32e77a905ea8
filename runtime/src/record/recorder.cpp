/// \file
/// Runs a lambda as often as it takes: once if it has no control flow of C++'s, along many paths when it is new, and
/// along a few at each later launch.
#include <algorithm>
#include <mutex>

#include <gridloom/error.hpp>

#include "base/format.hpp"
#include "base/text.hpp"
#include "paths/model.hpp"
#include "record/recording.hpp"

namespace gridloom::detail {

struct Learned {
  paths::Model model;
  std::vector<KnownLoop> loops;
};

namespace {

/// Of the nodes of all runs that learn one function. They take about a second.
constexpr std::int64_t most_work = 1 << 25;

/// Allocating a recording's lists would cost a small launch more than filling them does.
std::atomic<Recording*> spare_recording;

std::string name_of(const KnownLoop& loop) {
  return loop.file.empty() ? "a for_, a while_ or a group loop" : formatted("the loop at {}:{}", loop.file, loop.line);
}

std::string explain(const paths::Unrecordable& refusal, const std::vector<KnownLoop>& loops) {
  using enum paths::Unrecordable::Reason;
  switch (refusal.reason) {
    case unrepeatable:
      return "it behaves differently from run to run. A lambda that branches runs several times on the host, so it "
             "must not change what it captures, or read a clock or a host's random numbers; do that before the launch";
    case too_many_paths:
      return "it has too many paths. Either it has about a thousand branches: write long plain loops with range(). Or "
             "a plain variable differs on too many paths, as one does that gathers the results of ifs or of ?: on "
             "plain numbers: declare it as Value<T>";
    case loop_changes_host_state:
      return formatted(
          "{} changes a plain variable, a pointer or a container's size or storage, which the device cannot carry to "
          "the next pass. Declare it as Value<T>, "
          "as in Value<int> count = 0{}",
          name_of(loops[refusal.loop]), loops[refusal.loop].file.empty() ? ". In a group loop, use group_reduce" : "");
    case loop_never_ends:
      return formatted(
          "no break or return leaves {}. If one waits for a plain counter, use the loop's index or a Value<T>",
          name_of(loops[refusal.loop]));
    default: return "its branches and loops nest too deep";
  }
}

/// Adds what a run has found out about its loops.
void note_loops(std::vector<KnownLoop>& loops, const std::vector<KnownLoop>& discovered) {
  for (const KnownLoop& found : discovered) {
    const auto known = std::find_if(loops.begin(), loops.end(), [&](const KnownLoop& each) {
      return each.line == found.line && each.values == found.values && each.file == found.file;
    });
    std::vector<std::size_t>& carried = known != loops.end() ? known->carried : loops.emplace_back(found).carried;
    for (const std::size_t rank : found.carried) {
      const auto place = std::lower_bound(carried.begin(), carried.end(), rank);
      if (place == carried.end() || *place != rank) carried.insert(place, rank);
    }
  }
}

/// Records one function, whose first node the module ends with.
class FunctionRecorder {
 public:
  FunctionRecorder(Recording& recording, FunctionRef<void()> body)
      : recording_(recording), body_(body), start_(recording.checkpoint()) {}

  /// False if the lambda has C++'s own control flow.
  bool record_in_one_run() {
    recording_.path.start_without_script();
    try {
      body_();
    } catch (const ArgumentError&) {
      // The rules for one run do not bind such a lambda.
      if (recording_.path.cut_off_at() == 0) throw;
    }
    if (recording_.path.cut_off_at() == 0) return true;
    recording_.roll_back(start_);
    return false;
  }

  /// False if the lambda no longer does what was learned.
  bool record_as(const Learned& learned) {
    std::vector<std::uint64_t> numbers;
    const bool tracks = !learned.loops.empty();
    bool is_same = true;
    const auto run = [&](const paths::Script& script) {
      const paths::Trace trace = run_along(script, learned.loops, tracks);
      is_same = is_same && recording_.path.discovered().empty();
      return trace;
    };
    if (!learned.model.read_numbers(run, numbers) || !is_same) {
      recording_.roll_back(start_);
      return false;
    }
    recording_.restart_function(start_.nodes, false, false);
    recording_.append_code(learned.model.code(), learned.model.slots(), numbers);
    return true;
  }

  std::shared_ptr<const Learned> learn() {
    struct StartAgain {};
    std::vector<KnownLoop> loops;
    std::int64_t work = 0;
    const auto run = [&](const paths::Script& script) {
      constexpr std::int64_t work_of_any_run = 16;
      const paths::Trace trace = run_along(script, loops, true);
      work += recording_.module.size() + work_of_any_run;
      if (work > most_work) throw paths::Unrecordable{paths::Unrecordable::Reason::too_many_paths};
      if (recording_.path.discovered().empty()) return trace;
      note_loops(loops, recording_.path.discovered());
      throw StartAgain{};
    };
    for (;;) {
      try {
        paths::Model model(run, [&] { recording_.roll_back(start_); });
        recording_.roll_back(start_);
        if (model.is_doubtful()) {
          recording_.warn_once("sampled paths",
                               "a plain variable depends on more branches than can be tried in every combination, so "
                               "the kernel was tested on a sample of them, and may be wrong on others. Declare it as a "
                               "Value, as in Value<int> count = 0");
        }
        auto learned = std::make_shared<const Learned>(Learned{std::move(model), loops});
        if (!record_as(*learned)) throw paths::Unrecordable{paths::Unrecordable::Reason::unrepeatable};
        return learned;
      } catch (const StartAgain&) {
        recording_.roll_back(start_);
      } catch (const paths::Unrecordable& refusal) {
        recording_.fail(explain(refusal, loops));
      }
    }
  }

 private:
  paths::Trace run_along(const paths::Script& script, const std::vector<KnownLoop>& loops, bool tracks) {
    PathRun& path = recording_.path;
    recording_.restart_function(start_.nodes, true, tracks);
    path.start(script, loops);
    body_();
    path.refuse_if_endless();
    const NodeId end = path.cut_off_at() != 0 ? path.cut_off_at() : recording_.module.size();
    return {std::span(recording_.module.nodes).subspan(start_.nodes, end - start_.nodes), start_.nodes};
  }

  Recording& recording_;
  FunctionRef<void()> body_;
  Recording::Checkpoint start_;
};

}  // namespace

/// What a lambda has done at its latest launches, which host values may decide. It is safe from several threads.
class LearnedPaths {
 public:
  static LearnedPaths& of(LambdaMemo& memo) {
    auto made = std::make_unique<LearnedPaths>();
    LearnedPaths* known = nullptr;
    // It is never freed, since a thread may launch while statics are destroyed.
    return memo.paths.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
  }

  [[nodiscard]] std::shared_ptr<const Learned> at(std::size_t place) {
    const std::scoped_lock lock(mutex_);
    return place < latest_.size() ? latest_[place] : nullptr;
  }

  void put_first(const std::shared_ptr<const Learned>& learned) {
    constexpr std::size_t most_kept = 16;
    const std::scoped_lock lock(mutex_);
    std::erase(latest_, learned);
    latest_.insert(latest_.begin(), learned);
    if (latest_.size() > most_kept) latest_.pop_back();
  }

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<const Learned>> latest_;
};

Recorder::Recorder(const char* what, CallSite site) {
  refuse_inside_lambda("start another; use range() or for_, or a Space of more dimensions");
  recording_.reset(spare_recording.exchange(nullptr));
  if (!recording_) recording_ = std::make_unique<Recording>();
  recording_->start(what, site);
}

Recorder::~Recorder() {
  active_recording = nullptr;
  recording_->arrays.clear();
  recording_->functions.clear();
  recording_.reset(spare_recording.exchange(recording_.release()));
}

bool Recorder::uses_partitioned_arrays() const {
  return std::any_of(recording_->arrays.begin(), recording_->arrays.end(),
                     [](const BoundArray& array) { return array.partitioned != nullptr; });
}

void Recorder::record(LambdaMemo& memo, const void* body, void (*run)(Recorder&, const void*)) {
  active_recording = recording_.get();
  recording_->add({.op = Op::function});
  const auto run_body = [&] { run(*this, body); };
  FunctionRecorder function(*recording_, run_body);
  const auto record_as_before = [&] {
    LearnedPaths* known = memo.paths;
    if (known == nullptr || is_set("GRIDLOOM_CHECK")) return false;
    for (std::size_t place = 0; const auto learned = known->at(place); ++place) {
      if (!function.record_as(*learned)) continue;
      if (place != 0) known->put_first(learned);
      return true;
    }
    return false;
  };
  if (!record_as_before()) {
    if (!function.record_in_one_run()) LearnedPaths::of(memo).put_first(function.learn());
    const auto is_unread = [](const auto& copy) { return !copy.second; };
    if (std::any_of(recording_->changed_copies.begin(), recording_->changed_copies.end(), is_unread))
      recording_->warn_once("copy", unread_copy);
  }
  recording_->changed_copies.clear();
  recording_->close_scope();
  active_recording = nullptr;
}

// NOLINTBEGIN(readability-make-member-function-const)
void Recorder::input(Input which, const Layout& layout, Cell* cells) {
  const std::uint32_t type = layout.count != 0 ? recording_->module.intern(&layout) : 0;
  const Cell whole = recording_->add(
      {.op = Op::input, .scalar = layout.scalar, .number = static_cast<std::uint32_t>(which), .detail = type});
  recording_->unpack(layout, whole, cells);
}

void Recorder::finish(const Layout* result, const Cell* cells) {
  if (recording_->follows_path) recording_->path.stop_at(paths::Stop::finish);
  if (result != nullptr) recording_->give_result(*result, cells);
  if (recording_->follows_path) recording_->path.stop_at(paths::Stop::end);
}
// NOLINTEND(readability-make-member-function-const)

void check_rank(const Recorder& recorder, const Space& space, int rank) {
  if (space.rank() != rank) {
    recorder.recording().fail(formatted("the space has rank {}, but the lambda takes {} {}", space.rank(), rank,
                                        rank == 1 ? "index" : "indices"));
  }
}

}  // namespace gridloom::detail
