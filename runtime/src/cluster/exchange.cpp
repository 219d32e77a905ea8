#include "cluster/exchange.hpp"

#include <algorithm>

#include "base/trace.hpp"
#include "stream/capture.hpp"

namespace gridloom::detail {

/// The parcels of one message.
struct Consignment {
  const Shipment* shipment;
  std::span<const Parcel> parcels;
  std::int64_t bytes = 0;
  bool is_fresh = false;  ///< Known only to a local sender until the message has come.
  View source{};
  View target{};

  [[nodiscard]] int to() const { return parcels[0].to; }
  [[nodiscard]] bool is_constant() const { return parcels[0].from < 0; }
  /// A member fills in its own constants.
  [[nodiscard]] int from() const { return is_constant() ? to() : parcels[0].from; }

  /// Whether one end needs no buffer.
  [[nodiscard]] bool is_direct(const Holding& holding, Region Parcel::*end) const {
    return parcels.size() == 1 && holding.is_dense(parcels[0].*end);
  }
  /// Lists the parcels' places at one end, from byte `at` of a buffer on.
  void list(Region Parcel::*end, std::int64_t at, std::vector<Packed>& parts) const {
    for (const Parcel& parcel : parcels) {
      parts.push_back({parcel.*end, at});
      at += parcel.target.size() * shipment->cell_bytes;
    }
  }
};

class Exchange::State {
 public:
  State(std::shared_ptr<Group> group, std::string purpose, std::vector<Shipment> shipments)
      : group_(std::move(group)), purpose_(std::move(purpose)), shipments_(std::move(shipments)) {
    for (Shipment& shipment : shipments_) {
      std::vector<Parcel>& parcels = shipment.parcels;
      if (shipment.cell_bytes == 0) parcels.clear();
      const auto goes_before = [](const Parcel& a, const Parcel& b) {
        return std::pair(a.from, a.to) < std::pair(b.from, b.to);
      };
      std::stable_sort(parcels.begin(), parcels.end(), goes_before);
      for (auto first = parcels.begin(), end = first; first != parcels.end(); first = end) {
        end = shipment.bundles ? std::upper_bound(first, parcels.end(), *first, goes_before) : first + 1;
        Consignment& each = consignments_.emplace_back(Consignment{&shipment, {first, end}});
        for (const Parcel& parcel : each.parcels) each.bytes += parcel.target.size() * shipment.cell_bytes;
      }
    }
  }

  /// Whether no process has to take part.
  [[nodiscard]] bool is_idle() const { return shipments_.empty() || (consignments_.empty() && group_->size() == 1); }

  /// Has each run of the graph that is being captured take a step.
  static void capture(const std::shared_ptr<State>& state, std::string_view label, void (State::*step)()) {
    std::vector<Use> uses;
    for (const Shipment& shipment : state->shipments_) {
      for (const auto& [member, holding] : shipment.sources) uses.push_back({&holding.memory, false});
      for (const auto& [member, holding] : shipment.targets) uses.push_back({&holding.memory, true});
    }
    active_capture->add_action(label, uses, [state, step] {
      state->group_->together([&] { (*state.*step)(); });
      return Event();
    });
  }

  [[nodiscard]] bool expects_parcels() const {
    return std::any_of(consignments_.begin(), consignments_.end(),
                       [&](const Consignment& each) { return !each.is_fresh && group_->is_local(each.to()); });
  }

  void start() {
    for (const Shipment& shipment : shipments_) {
      if (shipment.ledger) shipment.ledger->review(shipment.beyond);
    }
    for (Consignment& each : consignments_) {
      HaloLedger* ledger = each.shipment->ledger.get();
      each.is_fresh = ledger != nullptr && group_->is_local(each.from()) &&
                      std::all_of(each.parcels.begin(), each.parcels.end(),
                                  [&](const Parcel& parcel) { return ledger->is_fresh(parcel); });
      each.source = each.target = {nullptr, 0, each.bytes};
    }
    for (const Shipment& shipment : shipments_) {
      for (const auto& [member, holding] : shipment.sources) fill_outbox(shipment, member, holding);
    }
  }

  void finish() {
    const TraceScope traced("transfer", "halos");
    std::vector<Inbox> inboxes;
    for (const Shipment& shipment : shipments_) {
      for (const auto& [member, holding] : shipment.targets) inboxes.push_back(open_inbox(shipment, member, holding));
    }
    std::vector<Move> moves;
    for (const Consignment& each : consignments_) {
      if (!each.is_constant()) {
        moves.push_back({each.from(), each.to(), each.source, each.target, each.is_fresh});
      } else if (const std::optional<Beyond>& beyond = each.shipment->beyond; beyond && !each.is_fresh) {
        fill(each.target, beyond->element.data(), std::ssize(beyond->element));
      }
    }
    group_->move(purpose_, moves);
    auto move = moves.begin();
    for (Consignment& each : consignments_) each.is_fresh = each.is_constant() ? each.is_fresh : move++->skipped;
    for (const Inbox& inbox : inboxes) empty_inbox(inbox);
    for (Consignment& each : consignments_) {
      each.source = each.target = {};
      if (each.is_fresh || !each.shipment->ledger || !group_->is_local(each.from())) continue;
      for (const Parcel& parcel : each.parcels) each.shipment->ledger->note_delivered(parcel);
    }
  }

 private:
  /// Consignments that lie one after another in a buffer.
  struct Inbox {
    const Holding* holding;
    std::vector<Consignment*> contents{};
    View buffer{};
  };

  /// Gives each consignment a part of one new buffer, as its source or its target.
  View share_out(int member, std::span<Consignment* const> all, View Consignment::*end) const {
    std::int64_t bytes = 0;
    for (const Consignment* each : all) bytes += each->bytes;
    if (bytes == 0) return {};
    View buffer = group_->room(member, bytes);
    bytes = 0;
    for (Consignment* each : all) each->*end = buffer.part(std::exchange(bytes, bytes + each->bytes), each->bytes);
    return buffer;
  }

  void fill_outbox(const Shipment& shipment, int member, const Holding& holding) {
    std::vector<Consignment*> contents;
    for (Consignment& each : consignments_) {
      if (each.shipment != &shipment || each.parcels[0].from != member || each.is_fresh) continue;
      if (each.is_direct(holding, &Parcel::source)) {
        each.source = holding.span_of(each.parcels[0].source);
      } else {
        contents.push_back(&each);
      }
    }
    const View buffer = share_out(member, contents, &Consignment::source);
    std::vector<Packed> parts;
    for (const Consignment* each : contents) each->list(&Parcel::source, each->source.offset - buffer.offset, parts);
    pack(holding, parts, buffer);
  }

  Inbox open_inbox(const Shipment& shipment, int member, const Holding& holding) {
    Inbox inbox{&holding};
    for (Consignment& each : consignments_) {
      if (each.shipment != &shipment || each.to() != member || each.is_fresh) continue;
      if (each.is_direct(holding, &Parcel::target)) {
        each.target = holding.span_of(each.parcels[0].target);
      } else {
        inbox.contents.push_back(&each);
      }
    }
    inbox.buffer = share_out(member, inbox.contents, &Consignment::target);
    return inbox;
  }

  static void empty_inbox(const Inbox& inbox) {
    std::vector<Packed> parts;
    for (const Consignment* each : inbox.contents) {
      if (!each->is_fresh) each->list(&Parcel::target, each->target.offset - inbox.buffer.offset, parts);
    }
    unpack(inbox.buffer, parts, *inbox.holding);
  }

  std::shared_ptr<Group> group_;
  std::string purpose_;
  std::vector<Shipment> shipments_;
  std::vector<Consignment> consignments_;
};

Exchange::Exchange(std::shared_ptr<Group> group, std::string purpose, std::vector<Shipment> shipments)
    : state_(std::make_shared<State>(std::move(group), std::move(purpose), std::move(shipments))) {}

bool Exchange::start() const {
  if (state_->is_idle()) return false;
  active_capture != nullptr ? State::capture(state_, "packing of halos", &State::start) : state_->start();
  return state_->expects_parcels();
}

void Exchange::finish() const {
  if (state_->is_idle()) return;
  active_capture != nullptr ? State::capture(state_, "halos", &State::finish) : state_->finish();
}

}  // namespace gridloom::detail
