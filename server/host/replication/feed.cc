#include "server/host/replication/feed.h"

#include <algorithm>

#include "server/host/replication/describe.h"
#include "server/host/replication/events.h"
#include "sim/base/prefetch.h"
#include "sim/interest/errands.h"

namespace orrery::server {
namespace {

// These keep the parts of an update that come on top of its allowance under 700 kB together.
constexpr size_t kMaxLeftPerUpdate = 20'000;
constexpr size_t kMaxEventBytes = 256 << 10;

constexpr size_t kPlainMoveBytes = 44;
constexpr size_t kExactMoveBytes = 60;
constexpr size_t kMaxMoveBytes = 64;

// How many members ahead the digest's entry is asked into the cache.
constexpr size_t kMembersAhead = 32;

}  // namespace

// Makes one update.
class Feed::Writer {
 public:
  Writer(Feed& feed, const World& world, Digest& digest, const Allowance& allowance,
         v1::SessionUpdate& update)
      : feed_(feed),
        interest_(feed.interest_),
        world_(world),
        digest_(digest),
        observer_(world, &feed.animations_.controllers()),
        allowance_(allowance),
        update_(update),
        plain_(feed.options_.encoding == v1::ENCODING_PLAIN),
        predicted_(feed.options_.encoding == v1::ENCODING_PREDICTED),
        has_private_(!feed.animations_.controllers().empty() || !feed.private_places_.empty()) {}

  void Write() {
    if (plain_) update_.mutable_moved();  // Even if empty, so that JSON always has its lists.
    FindNews();
    BudgetMovers();
    scratch_.errands.Run(world_, [&](const Errand& errand) { return Run(errand); });
    const size_t postponed = PostponeTheRest();
    WriteMovers();
    update_.set_last_event(feed_.next_event_ - 1);
    // Any sooner, those of entities that are still to enter would be passed over.
    if (feed_.synced_) {
      WriteEvents(world_, digest_.events(), interest_, feed_.animations_, feed_.next_event_,
                  std::min(allowance_.bytes / 2, kMaxEventBytes), feed_.options_.WantsMarkers(),
                  update_);
    }
    feed_.next_event_ = update_.last_event() + 1;
    interest_.Dismiss(kMaxLeftPerUpdate, [&](uint32_t index) { WriteLeft(index); });
    update_.set_backlog(postponed + interest_.leaving_count());
    update_.set_synced(feed_.synced_);
  }

 private:
  using Member = Interest::Member;

  // A thread's memory for writing, which all feeds share.
  struct Scratch {
    static Scratch& OfThisThread() {
      thread_local Scratch scratch;
      scratch.errands.Clear();
      scratch.movers.clear();
      scratch.deltas.Clear();
      return scratch;
    }

    Errands errands;
    std::vector<uint32_t> movers;  // Members that have a new transform or pose, and no other news.
    wire::DeltaWriter deltas;
  };

  // Moves that are sure to fit are written at once, while their members are in the cache.
  void FindNews() {
    const bool rings = allowance_.rings && !interest_.view().rings.empty();
    const std::span<const Member> members = interest_.members();
    const std::span<Sent> all_sent = feed_.sent_;
    const bool only_shared = all_moves_fit_ && !rings && !predicted_ && !has_private_;
    const auto prefetch = [&](size_t index) {
      if (index >= members.size() || members[index].leaving) return;
      Prefetch(all_sent[index]);
      __builtin_prefetch(&digest_[members[index].slot]);
    };
    for (size_t index = 0; index < kMembersAhead; ++index) prefetch(index);
    for (uint32_t index = 0; index < members.size(); ++index) {
      prefetch(index + kMembersAhead);
      const Member& member = members[index];
      if (member.leaving) continue;
      Sent& sent = all_sent[index];
      const Digest::Entry& entry = digest_[member.slot];
      if (only_shared && AtMostStepped(sent, entry)) {
        if (sent.steps == entry.steps) continue;
        WriteSharedDelta(index, entry, sent);
        NoteMoverSent(sent);
      } else if (HasChanged(member, sent)) {
        AddErrand(IsReparented(member) ? Errand::Kind::kReparent : Errand::Kind::kChange, index);
      } else if ((HasMoved(member, sent) || HasNewPose(sent)) &&
                 (!rings || interest_.RingIsDue(world_, member.slot, sent.time))) {
        all_moves_fit_ ? WriteMover(index) : scratch_.movers.push_back(index);
      }
    }
    for (const Slot slot : interest_.entering()) {
      const auto waiting = feed_.waiting_to_enter_.find(slot);
      const uint32_t waited = waiting == feed_.waiting_to_enter_.end() ? 0 : waiting->second;
      scratch_.errands.Add(world_, {.kind = Errand::Kind::kEnter, .slot = slot, .waited = waited},
                           interest_.Nearness(world_, slot));
    }
  }

  // What nearly every member of a compact view is like. It spares the tests below.
  static bool AtMostStepped(const Sent& sent, const Digest::Entry& entry) {
    return sent.rounded && sent.pose_is_final && sent.edition == 0 && !entry.off_grid &&
           sent.description == entry.descriptions;
  }

  bool HasChanged(const Member& member, const Sent& sent) const {
    if (sent.edition != feed_.animations_.EditionOf(member.id)) return true;
    if (sent.evaluated != (predicted_ && digest_[member.slot].evaluated)) return true;
    return sent.description != DescriptionOf(member.slot, sent.evaluated);
  }

  // A number that changes whenever the description does.
  uint64_t DescriptionOf(Slot slot, bool evaluated) const {
    if (!evaluated) return digest_[slot].descriptions;
    return world_.stamps(slot).Latest();
  }

  bool IsReparented(const Member& member) const {
    const Slot parent = world_.entity(member.slot).parent;
    return member.parent != (parent == kNoSlot ? 0 : world_.stamps(parent).id);
  }

  bool HasMoved(const Member& member, const Sent& sent) const {
    if (sent.evaluated) return false;
    if (has_private_) {
      const auto place = feed_.private_places_.find(member.id);
      const bool was_private = place != feed_.private_places_.end();
      if (was_private != observer_.IsPrivatelyPlaced(member.slot)) return true;
      if (was_private) return place->second != observer_.TransformOf(member.slot);
    }
    if (!sent.rounded) return world_.stamps(member.slot).moved > sent.moved;
    return digest_[member.slot].steps != sent.steps || MustBeExact(member.slot);
  }

  bool HasNewPose(const Sent& sent) const { return !sent.pose_is_final && sent.time < now_; }

  bool MustBeExact(Slot slot) const {
    return digest_[slot].off_grid || (predicted_ && digest_.Carries(world_, slot));
  }

  // Whether the digest's code takes the client's track to the entity's present point.
  static bool CanShareStep(const Sent& sent, const Digest::Entry& entry) {
    return sent.in_step && sent.steps + 1 == entry.steps && entry.code.fits();
  }

  void AddErrand(Errand::Kind kind, uint32_t index) {
    const Slot slot = interest_.members()[index].slot;
    scratch_.errands.Add(
        world_, {.kind = kind, .slot = slot, .index = index, .waited = feed_.sent_[index].waited},
        interest_.Nearness(world_, slot));
  }

  // Ranking costs more than sending, so movers all go if they leave half of the allowance to the
  // rest. Otherwise they compete.
  void BudgetMovers() {
    size_t bytes = 0;
    for (const uint32_t index : scratch_.movers) bytes += MoverBytes(index);
    if (bytes <= allowance_.bytes / 2) {
      spent_ = bytes + kMaxMoveBytes * movers_sent_;
      return;
    }
    for (const uint32_t index : scratch_.movers) AddErrand(Errand::Kind::kMove, index);
    scratch_.movers.clear();
    movers_are_ranked_ = true;
  }

  size_t MoverBytes(uint32_t index) const {
    const Member& member = interest_.members()[index];
    const Sent& sent = feed_.sent_[index];
    const size_t pose = HasNewPose(sent) ? JointsBytes(world_.entity(member.slot).model->rig()) : 0;
    if (!HasMoved(member, sent)) return pose;
    if (plain_) return pose + kPlainMoveBytes;
    const Digest::Entry& entry = digest_[member.slot];
    if (MustBeExact(member.slot)) return pose + kExactMoveBytes;
    wire::Track track = sent.track;
    const size_t bits =
        CanShareStep(sent, entry) ? entry.code.length : wire::Step(track, entry.track.point).length;
    return pose + bits / 8 + 1;
  }

  // Returns whether there is room for more.
  bool Run(const Errand& errand) {
    if (errand.kind == Errand::Kind::kMove) {
      spent_ += MoverBytes(errand.index);
      scratch_.movers.push_back(errand.index);
    } else if (errand.kind == Errand::Kind::kEnter) {
      interest_.Admit(world_, errand.slot);
      WriteDescription(v1::SessionUpdate::kEnteredFieldNumber, errand.slot,
                       feed_.sent_.emplace_back());
    } else {
      interest_.Redescribe(world_, errand.index);
      WriteDescription(v1::SessionUpdate::kChangedFieldNumber, errand.slot,
                       feed_.sent_[errand.index]);
    }
    return spent_ < allowance_.bytes && descriptions_ < allowance_.descriptions;
  }

  // Returns how many errands have to wait.
  size_t PostponeTheRest() {
    size_t postponed = 0;
    bool initial_state_waits = false;
    feed_.waiting_to_enter_.clear();
    for (const Errand& errand : scratch_.errands.all()) {
      if (errand.done) continue;
      ++postponed;
      if (errand.kind == Errand::Kind::kEnter) {
        feed_.waiting_to_enter_[errand.slot] = errand.waited + 1;
        initial_state_waits |= errand.waited == feed_.updates_before_sync_;
      } else {
        feed_.sent_[errand.index].waited = errand.waited + 1;
      }
    }
    feed_.synced_ |= !initial_state_waits;
    if (!feed_.synced_) ++feed_.updates_before_sync_;
    return postponed;
  }

  void WriteDescription(int field, Slot slot, Sent& sent) {
    const EntityId id = world_.stamps(slot).id;
    sent.moved = world_.revision();
    sent.time = now_;
    sent.edition = feed_.animations_.EditionOf(id);
    sent.waited = 0;
    sent.rounded = false;
    sent.evaluated = predicted_ && digest_[slot].evaluated;
    sent.description = DescriptionOf(slot, sent.evaluated);
    const bool privately_placed = NotePrivatePlace(id, slot) != nullptr;
    if (sent.edition != 0 || privately_placed) {
      spent_ += Splice(field, SerializeEntity(observer_, slot, sent.evaluated));
    } else {
      spent_ += Splice(field, digest_.Description(world_, slot, sent.evaluated));
    }
    ++descriptions_;

    sent.pose_is_final = true;
    if (feed_.options_.posed_joints && world_.entity(slot).model) spent_ += WritePose(slot, sent);
  }

  // The entity's transform for this client alone, if it has one.
  const Transform* NotePrivatePlace(EntityId id, Slot slot) {
    if (!has_private_) return nullptr;
    if (observer_.IsPrivatelyPlaced(slot)) {
      return &(feed_.private_places_[id] = observer_.TransformOf(slot));
    }
    feed_.private_places_.erase(id);
    return nullptr;
  }

  size_t WritePose(Slot slot, Sent& sent) {
    sent.pose_is_final =
        IsStill(observer_.ControllerOf(slot), world_.entity(slot).model->rig(), now_);
    constexpr int kField = v1::SessionUpdate::kPosesFieldNumber;
    return sent.edition != 0 ? Splice(kField, SerializeJoints(observer_, slot))
                             : Splice(kField, digest_.Joints(world_, slot));
  }

  // Returns about how many bytes it takes.
  size_t Splice(int field, const std::string& message) {
    AddSerialized(update_, field) = message;
    return message.size() + 3;
  }

  void WriteMovers() {
    if (movers_are_ranked_) std::ranges::sort(scratch_.movers);
    for (const uint32_t index : scratch_.movers) WriteMover(index);
    const std::string_view deltas = scratch_.deltas.bytes();
    if (!deltas.empty()) update_.set_deltas(deltas.data(), deltas.size());
  }

  void WriteMover(uint32_t index) {
    const Member& member = interest_.members()[index];
    Sent& sent = feed_.sent_[index];
    const bool new_pose = HasNewPose(sent);
    if (!new_pose || HasMoved(member, sent)) WriteMove(index, member, sent);
    if (new_pose) WritePose(member.slot, sent);
    NoteMoverSent(sent);
  }

  void NoteMoverSent(Sent& sent) {
    sent.time = now_;
    sent.waited = 0;
    ++movers_sent_;
  }

  void WriteMove(uint32_t index, const Member& member, Sent& sent) {
    sent.moved = world_.revision();
    const Digest::Entry& entry = digest_[member.slot];
    const Transform* const own = NotePrivatePlace(member.id, member.slot);
    sent.rounded = !plain_ && !MustBeExact(member.slot);
    if (sent.rounded && own == nullptr) {
      WriteSharedDelta(index, entry, sent);
      return;
    }
    const Transform& transform = own != nullptr ? *own : world_.transform(member.slot);
    if (const auto point = sent.rounded ? wire::ToGrid(transform) : std::nullopt) {
      scratch_.deltas.Write(index, sent.track, *point);
      sent.in_step = false;
      return;
    }
    sent.rounded = false;
    WriteUnrounded(member.id, transform);
  }

  [[gnu::always_inline]] void WriteSharedDelta(uint32_t index, const Digest::Entry& entry,
                                               Sent& sent) {
    if (CanShareStep(sent, entry)) {
      scratch_.deltas.Write(index, entry.code);
      sent.track = entry.track;
    } else {
      // A track remembers three points, so after as many steps in a row it is the digest's again.
      scratch_.deltas.Write(index, sent.track, entry.track.point);
      sent.in_step = sent.track == entry.track;
    }
    sent.steps = entry.steps;
  }

  void WriteUnrounded(EntityId id, const Transform& transform) {
    const glm::dvec3& at = transform.position;
    const glm::dquat& turn = transform.rotation;
    if (plain_) {
      v1::SessionUpdate::Moved& moved = *update_.mutable_moved();
      moved.add_ids(id);
      for (const double value : {at.x, at.y, at.z}) moved.add_positions(value);
      for (const double value : {turn.x, turn.y, turn.z, turn.w}) {
        moved.add_rotations(static_cast<float>(value));
      }
    } else {
      v1::SessionUpdate::Exact& exact = *update_.mutable_exact();
      exact.add_ids(id);
      for (const double value : {at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w}) {
        exact.add_values(value);
      }
    }
  }

  void WriteLeft(uint32_t index) {
    const Member& member = interest_.members()[index];
    v1::SessionUpdate::Left& left = *update_.add_left();
    left.set_id(member.id);
    left.set_reason(member.slot == kNoSlot ? v1::SessionUpdate::Left::REASON_DESPAWNED
                                           : v1::SessionUpdate::Left::REASON_OUT_OF_VIEW);
    feed_.private_places_.erase(member.id);
    feed_.sent_[index] = feed_.sent_.back();
    feed_.sent_.pop_back();
  }

  Feed& feed_;
  Interest& interest_;
  const World& world_;
  Digest& digest_;
  const Observer observer_;
  const Allowance allowance_;
  v1::SessionUpdate& update_;
  const double now_ = world_.time();
  const bool plain_;
  const bool predicted_;
  const bool has_private_;

  Scratch& scratch_ = Scratch::OfThisThread();
  size_t spent_ = 0;
  size_t descriptions_ = 0;
  size_t movers_sent_ = 0;
  bool movers_are_ranked_ = false;
  // As BudgetMovers would find, even if every member had moved.
  const bool all_moves_fit_ = !feed_.options_.posed_joints &&
                              kMaxMoveBytes * interest_.members().size() <= allowance_.bytes / 2;
};

void Feed::Restart(const FeedOptions& options, uint64_t next_event) {
  options_ = options;
  interest_.Clear();
  sent_ = std::vector<Sent>();
  private_places_.clear();
  waiting_to_enter_.clear();
  next_event_ = next_event;
  updates_before_sync_ = 0;
  synced_ = false;
}

void Feed::Survey(const World& world) {
  animations_.CatchUp(world);
  interest_.Survey(world);
}

void Feed::Declare(Digest& digest) const {
  for (const Interest::Member& member : interest_.members()) {
    if (!member.leaving) digest.Want(member.slot);
  }
  for (const Slot slot : interest_.entering()) digest.Want(slot);
}

void Feed::Write(const World& world, Digest& digest, const Allowance& allowance,
                 v1::SessionUpdate& update) {
  Writer(*this, world, digest, allowance, update).Write();
}

}  // namespace orrery::server
