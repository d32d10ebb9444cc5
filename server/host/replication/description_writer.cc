#include "server/host/replication/description_writer.h"

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "proto/wire/patch/patches.h"
#include "server/host/replication/serialize.h"
#include "sim/anim/basic_controller.h"

namespace orrery::server {

bool DescriptionWriter::HasChanged(uint32_t index) const {
  const Interest::Member& member = context_.interest.members()[index];
  const MemberState& state = context_.members[index];
  return state.private_version != context_.animations.VersionOf(member.id) ||
         state.evaluated != ShouldEvaluate(member.slot) ||
         state.description_version != VersionOf(member.slot, state.evaluated);
}

size_t DescriptionWriter::WriteWhole(int field, uint32_t index) {
  const Slot slot = context_.interest.members()[index].slot;
  const MemberState& state = NoteDescribed(index);
  const Controller* const disclosed = Disclose(slot);
  const DescriptionForm form = FormOf(slot, state);
  const bool is_private = state.private_version != 0 || disclosed != nullptr ||
                          context_.observer.IsPrivatelyPlaced(slot);
  const bool keeps_baseline = context_.options.partial_changes;
  DescriptionCache& shared = context_.cache.descriptions();
  const auto write = [&](const std::string& entity) {
    const size_t bytes = AddSerialized(context_.update, field, entity);
    return bytes + WritePoseIfWanted(index);
  };
  if (is_private) {
    if (keeps_baseline) context_.members.baseline(index) = PresentBaseline(slot, state, disclosed);
    return write(SerializeEntity(context_.observer, slot, form, disclosed));
  }
  if (!keeps_baseline) return write(shared.Description(context_.world, slot, form));
  const DescriptionCache::Described& both =
      shared.Both(context_.world, slot, context_.members.rows()[index], form);
  context_.members.baseline(index) = both.baseline;
  return write(both.entity);
}

size_t DescriptionWriter::WritePatch(uint32_t index) {
  const Slot slot = context_.interest.members()[index].slot;
  const MemberState& state = NoteDescribed(index);
  Baseline& baseline = context_.members.baseline(index);
  const Baseline held = std::exchange(baseline, PresentBaseline(slot, state, Disclose(slot)));
  const wire::Patch& patch =
      context_.cache.descriptions().PatchBetween(context_.world, slot, held, baseline);
  const size_t before = patches_.bytes().size();
  if (patch.size() > 0) wire::AppendPatch(index, patch, patches_);
  return patches_.bytes().size() - before + WritePoseIfWanted(index);
}

size_t DescriptionWriter::WritePose(uint32_t index) {
  constexpr int kField = v1::SessionUpdate::kPosesFieldNumber;
  const Slot slot = context_.interest.members()[index].slot;
  MemberState& state = context_.members[index];
  state.pose_is_final = IsStill(context_.observer.ControllerOf(slot),
                                context_.world.entity(slot).model->rig(), context_.now);
  if (context_.observer.IsPrivatelyPosed(slot) || context_.observer.IsPrivatelyPlaced(slot)) {
    return AddSerialized(context_.update, kField, SerializeJoints(context_.observer, slot));
  }
  return AddSerialized(context_.update, kField,
                       context_.cache.descriptions().Joints(context_.world, slot));
}

void DescriptionWriter::Finish() {
  const std::string_view bytes = patches_.bytes();
  if (!bytes.empty()) context_.update.set_patches(bytes.data(), bytes.size());
}

uint64_t DescriptionWriter::VersionOf(Slot slot, bool evaluated) const {
  if (evaluated) return context_.world.stamps(slot).Latest(kReplicatedParts);
  return context_.cache[slot].description_version;
}

MemberState& DescriptionWriter::NoteDescribed(uint32_t index) {
  const Interest::Member& member = context_.interest.members()[index];
  MemberState& state = context_.members[index];
  state.evaluated = ShouldEvaluate(member.slot);
  state.description_version = VersionOf(member.slot, state.evaluated);
  state.private_version = context_.animations.VersionOf(member.id);
  state.time = context_.now;
  state.waited = 0;
  state.pose_is_final = true;
  return state;
}

// A basic controller has one form for all clients, so that they share its descriptions and patches.
DescriptionForm DescriptionWriter::FormOf(Slot slot, const MemberState& state) const {
  return {.evaluated = state.evaluated,
          .basic = !context_.options.extended_controllers &&
                   !IsBasic(context_.observer.ControllerOf(slot))};
}

const Controller* DescriptionWriter::Disclose(Slot slot) {
  return context_.targets.Describe(context_.observer, context_.interest, context_.options,
                                   context_.members, slot);
}

Baseline DescriptionWriter::PresentBaseline(Slot slot, const MemberState& state,
                                            const Controller* disclosed) const {
  const DescriptionForm form = FormOf(slot, state);
  if (state.private_version == 0 && disclosed == nullptr) {
    return context_.cache.descriptions().BaselineOf(context_.world, slot,
                                                    context_.cache.RowOf(slot), form);
  }
  return std::make_shared<const std::string>(
      SerializeBaseline(context_.observer, slot, form, disclosed));
}

size_t DescriptionWriter::WritePoseIfWanted(uint32_t index) {
  if (!context_.options.posed_joints) return 0;
  return context_.world.entity(context_.interest.members()[index].slot).model ? WritePose(index)
                                                                              : 0;
}

}  // namespace orrery::server
