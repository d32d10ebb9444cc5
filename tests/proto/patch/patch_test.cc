#include <absl/strings/str_cat.h>
#include <google/protobuf/util/message_differencer.h>

#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "proto/wire/patch/patches.h"
#include "sim/base/random.h"
#include "tests/support/matchers.h"
#include "tests/support/seeds.h"

namespace orrery::wire {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::util::MessageDifferencer;

constexpr PatchClock kClock{.tick = 1000, .tick_hz = 30};

std::string PatchBytes(const v1::Entity& from, const v1::Entity& to) {
  const Patch patch = MakePatch(from.SerializeAsString(), to.SerializeAsString(), kClock);
  BitWriter patches;
  if (patch.size() > 0) AppendPatch(0, patch, patches);
  return std::string(patches.bytes());
}

absl::Status ApplyTo(v1::Entity& entity, std::string_view bytes) {
  return ReadPatches(bytes, kClock, [&](uint64_t index) { return index == 0 ? &entity : nullptr; });
}

double AnyDouble(Random& random) {
  const double value = random.Between(-100, 100);
  const std::array choices = {value, std::round(value * 100) / 100, 0.0,
                              double{static_cast<float>(value)},
                              kClock.TimeBefore(random.Below(100))};
  return choices[random.Below(choices.size())];
}

void Mutate(Message& message, Random& random, int depth);

void MutateList(Message& message, const FieldDescriptor& field, Random& random, int depth) {
  const auto& reflection = *message.GetReflection();
  const int size = reflection.FieldSize(message, &field);
  if (size > 0 && random.Chance(0.3)) return reflection.RemoveLast(&message, &field);
  if (field.type() == FieldDescriptor::TYPE_STRING) {
    return reflection.AddString(&message, &field, absl::StrCat(random.Below(9)));
  }
  const auto index = static_cast<int>(random.Below(size + 1));
  Mutate(index == size ? *reflection.AddMessage(&message, &field)
                       : *reflection.MutableRepeatedMessage(&message, &field, index),
         random, depth + 1);
}

// It goes by the descriptor, so it reaches a new field as soon as there is one.
void Mutate(Message& message, Random& random, int depth) {
  const auto& type = *message.GetDescriptor();
  const auto& reflection = *message.GetReflection();
  while (random.Chance(depth == 0 ? 0.8 : 0.7)) {
    const FieldDescriptor* const field =
        type.field(static_cast<int>(random.Below(type.field_count())));
    if (field->is_map()) continue;
    if (random.Chance(0.1)) {
      reflection.ClearField(&message, field);
    } else if (field->is_repeated()) {
      MutateList(message, *field, random, depth);
    } else if (field->type() == FieldDescriptor::TYPE_MESSAGE) {
      Mutate(*reflection.MutableMessage(&message, field), random, depth + 1);
    } else if (field->type() == FieldDescriptor::TYPE_DOUBLE) {
      reflection.SetDouble(&message, field, AnyDouble(random));
    } else if (field->type() == FieldDescriptor::TYPE_STRING) {
      reflection.SetString(&message, field, absl::StrCat(random.Below(9)));
    } else if (field->type() == FieldDescriptor::TYPE_BOOL) {
      reflection.SetBool(&message, field, random.Chance(0.5));
    } else if (field->type() == FieldDescriptor::TYPE_UINT64) {
      reflection.SetUInt64(&message, field, random.Below(1'000'000));
    }
  }
}

v1::Entity Mutated(v1::Entity entity, Random& random) {
  Mutate(entity, random, 0);
  const std::string key = absl::StrCat(random.Below(5));
  if (random.Chance(0.1)) entity.mutable_attributes()->erase(key);
  if (random.Chance(0.1)) (*entity.mutable_attributes())[key].set_number_value(AnyDouble(random));
  if (random.Chance(0.1)) (*entity.mutable_attributes())[key].set_string_value(key);
  return entity;
}

TEST(Patches, TurnAnyDescriptionIntoAnyOther) {
  Random random(TestSeed(1));
  v1::Entity held;
  for (int round = 0; round < 3000; ++round) {
    const v1::Entity next = Mutated(held, random);
    ASSERT_OK(ApplyTo(held, PatchBytes(held, next)));
    ASSERT_TRUE(MessageDifferencer::Equals(held, next)) << held.DebugString() << next.DebugString();
    ASSERT_EQ(PatchBytes(held, next), "");
  }
}

TEST(Patches, KeepEveryBitOfADouble) {
  using Limits = std::numeric_limits<double>;
  for (const double value :
       {0.0, -0.0, 0.1, -1e-7, 1e300, std::numbers::pi, double{0.1F}, 1000 / 30.0, 1001 / 30.0,
        Limits::max(), Limits::min(), Limits::denorm_min(), Limits::infinity()}) {
    v1::Entity held;
    held.add_motions()->set_start_time(7);
    v1::Entity next = held;
    next.mutable_motions(0)->set_start_time(value);
    ASSERT_OK(ApplyTo(held, PatchBytes(held, next)));
    EXPECT_EQ(std::bit_cast<uint64_t>(held.motions(0).start_time()),
              std::bit_cast<uint64_t>(value));
  }
}

TEST(Patches, AreRefusedWhenCutShortAndSafeWhenDamaged) {
  const google::protobuf::LogSilencer silencer;  // Protobuf logs each damaged string.
  Random random(TestSeed(2));
  v1::Entity from;
  for (int round = 0; round < 100; ++round) {
    const v1::Entity to = Mutated(from, random);
    const std::string bytes = PatchBytes(from, to);
    for (size_t size = 1; size < bytes.size(); ++size) {
      v1::Entity held = from;
      ASSERT_THAT(ApplyTo(held, bytes.substr(0, size)), FailsWith("BAD_UPDATE", "patch"));
      std::string damaged = bytes;
      damaged[size] = static_cast<char>(random.Below(256));
      const absl::Status status = ApplyTo(held, damaged);
      ASSERT_TRUE(status.ok() || absl::IsDataLoss(status));
    }
    from = to;
  }
}

}  // namespace
}  // namespace orrery::wire
