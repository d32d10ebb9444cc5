// Each clip is a function from its phase, 0 to 1, to a stance, sampled into keys. The clips say
// where the feet are, and the legs are solved to reach them, so a planted foot stays put.

#include <absl/functional/function_ref.h>

#include <algorithm>

#include "server/demo/mesh_builder.h"
#include "server/demo/walker.h"
#include "server/demo/walker_skeleton.h"

namespace orrery::server {
namespace {

// A wave of one period over phases 0 to 1.
float Sine(float phase) { return std::sin(2 * kPi * phase); }
float Cosine(float phase) { return std::cos(2 * kPi * phase); }

struct Stance {
  Stance() { rotations.fill({1, 0, 0, 0}); }

  glm::vec3 hips = kBones[kHips].position;
  std::array<glm::quat, kWalkerJoints> rotations;  // Local.
};

struct Foot {
  glm::vec2 ankle;  // Forward and up.
  float pitch = 0;  // In degrees; positive lifts the heel.
};

// A foot on the ground whose ankle, were it flat, would be at `z`. It rocks on its heel or toe.
Foot Planted(float z, float pitch = 0) {
  const float pivot = pitch > 0 ? kToe : kHeel;
  const glm::vec3 ankle = AboutX(pitch) * glm::vec3(0, kBones[kFoot].position.y, -pivot);
  return {{z + pivot + ankle.z, ankle.y}, pitch};
}

// Bends a leg, knee forward, so that it ends in `foot`. The hips are already posed.
void Reach(Stance& stance, Side side, const Foot& foot) {
  const float bone = kBones[kThigh].position.y - kBones[kShin].position.y;
  const glm::quat pelvis = stance.rotations[kHips];
  const glm::vec3 socket =
      (kBones[kThigh].position - kBones[kHips].position) * glm::vec3(side, 1, 1);
  const glm::vec3 ankle(kBones[kFoot].position.x * side, foot.ankle.y, foot.ankle.x);
  const glm::vec3 up = stance.hips + pelvis * socket - ankle;
  const float bend = glm::degrees(std::acos(std::min(glm::length(up) / (2 * bone), 1.0F)));
  const glm::quat thigh = glm::quat(glm::vec3(0, 1, 0), glm::normalize(up)) * AboutX(-bend);
  const glm::quat knee = AboutX(2 * bend);
  stance.rotations[On(side, kThigh)] = glm::conjugate(pelvis) * thigh;
  stance.rotations[On(side, kShin)] = knee;
  stance.rotations[On(side, kFoot)] = glm::conjugate(thigh * knee) * AboutX(foot.pitch);
}

// Angles are degrees: forward at the shoulder, and at the elbow.
void Swing(Stance& stance, Side side, float forward, float elbow) {
  stance.rotations[On(side, kUpperArm)] = AboutX(-forward) * AboutZ(7.0F * side);
  stance.rotations[On(side, kForearm)] = AboutX(-elbow);
}

// A cycle of two steps, which starts as the left foot lands. Angles are degrees.
struct Gait {
  float speed;
  float seconds;
  float contact;  // The share of the cycle for which a foot is down.
  float landing;  // How far ahead of the hips it lands.
  float landing_pitch;
  float leaving_pitch;
  float lift;  // Of a swinging foot.
  float hip_height;
  float bounce;  // How much higher the hips are halfway through a contact.
  float lean;
  float arm_swing;
  float elbow;
};

constexpr Gait kWalk = {.speed = kWalkSpeed,
                        .seconds = 1,
                        .contact = 0.6,
                        .landing = 0.33,
                        .landing_pitch = -18,
                        .leaving_pitch = 45,
                        .lift = 0.05,
                        .hip_height = 0.892,
                        .bounce = 0.017,
                        .lean = 3,
                        .arm_swing = 24,
                        .elbow = 20};
constexpr Gait kRun = {.speed = kRunSpeed,
                       .seconds = 2.0 / 3,
                       .contact = 0.3,
                       .landing = 0.25,
                       .landing_pitch = -8,
                       .leaving_pitch = 50,
                       .lift = 0.27,
                       .hip_height = 0.875,
                       .bounce = -0.035,
                       .lean = 11,
                       .arm_swing = 42,
                       .elbow = 85};

Foot FootAt(const Gait& gait, float phase) {
  const float stride = gait.speed * gait.seconds;
  if (phase <= gait.contact) {
    const float part = phase / gait.contact;
    return Planted(gait.landing - stride * phase,
                   gait.landing_pitch * (1 - glm::smoothstep(0.0F, 0.25F, part)) +
                       gait.leaving_pitch * std::pow(std::max(part - 0.55F, 0.0F) / 0.45F, 2.0F));
  }
  const Foot from = FootAt(gait, gait.contact);
  const Foot to = FootAt(gait, 0);
  const float part = (phase - gait.contact) / (1 - gait.contact);
  const float eased = glm::smoothstep(0.0F, 1.0F, part);
  // The foot trails on as it leaves, and is already drawing back as it lands.
  const float follow_through =
      -0.4F * stride * part * (1 - part) * (1 - 2 * part) * (1 - gait.contact);
  const float lift = gait.lift * std::sin(kPi * part) * (1.4F - part);
  return {glm::mix(from.ankle, to.ankle, eased) + glm::vec2(follow_through, lift),
          glm::mix(from.pitch, to.pitch, eased)};
}

Stance Striding(const Gait& gait, float phase) {
  const float over_left_foot = Cosine(phase - gait.contact / 2);
  const float left_leg_ahead = Cosine(phase + 0.3F - gait.contact / 2);
  Stance stance;
  stance.hips = {0.015F * over_left_foot,
                 gait.hip_height + gait.bounce * Cosine(2 * phase - gait.contact), 0};
  stance.rotations[kHips] = AboutY(-6 * left_leg_ahead) * AboutX(gait.lean / 2);
  stance.rotations[kSpine] = AboutY(6 * left_leg_ahead) * AboutX(gait.lean / 2);
  stance.rotations[kChest] = AboutY(gait.arm_swing / 4 * left_leg_ahead);
  stance.rotations[kHead] =
      AboutY(-gait.arm_swing / 5 * left_leg_ahead) * AboutX(-0.7F * gait.lean);
  for (const Side side : {kLeft, kRight}) {
    Reach(stance, side, FootAt(gait, glm::fract(side == kLeft ? phase : phase + 0.5F)));
    const float forward = -left_leg_ahead * side;
    Swing(stance, side, gait.arm_swing * forward - gait.lean, gait.elbow + 12 * forward);
  }
  return stance;
}

// Breathes, shifts its weight and looks about. `sway` is from -1 to 1.
Stance Standing(float sway, float breath) {
  Stance stance;
  stance.hips += glm::vec3(0.022F * sway, -0.008F + 0.003F * breath, 0);
  stance.rotations[kSpine] = AboutZ(2 * sway);
  stance.rotations[kChest] = AboutX(-1.5F * breath);
  for (const Side side : {kLeft, kRight}) {
    Reach(stance, side, Planted(0.03F * side));
    Swing(stance, side, 2 * breath - 2, 14 + 2 * breath);
  }
  return stance;
}

Stance Idling(float phase) {
  Stance stance = Standing(Sine(phase), Sine(2 * phase));
  stance.rotations[kHead] = AboutY(24 * std::pow(Sine(phase), 3.0F)) * AboutX(2 * Sine(2 * phase));
  return stance;
}

// It starts and ends as `idle` does, so it works as a one-shot and as a loop.
Stance Waving(float phase) {
  const float raised = glm::smoothstep(0.0F, 0.2F, std::min(phase, 1 - phase));
  Stance stance = Standing(raised, 0);
  const auto raise = [&](int joint, const glm::quat& rotation) {
    stance.rotations[joint] = glm::slerp(stance.rotations[joint], rotation, raised);
  };
  raise(kChest, AboutZ(-6));
  raise(kHead, AboutZ(-7));
  raise(On(kRight, kUpperArm), AboutZ(-108 - 6 * Sine(5 * phase)) * AboutX(-15));
  raise(On(kRight, kForearm), AboutZ(-42 - 24 * Sine(5 * phase - 0.08F)));
  raise(On(kRight, kHand), AboutZ(-14 * Sine(5 * phase - 0.2F)) * AboutY(80));
  return stance;
}

Asset::Clip Sampled(const char* name, float seconds, int keys_a_second,
                    absl::FunctionRef<Stance(float phase)> stance_at) {
  Asset::Clip clip{.name = name};
  for (int joint = 0; joint < kWalkerJoints; ++joint) {
    clip.tracks.push_back({.node = joint, .property = Track::Property::kRotation});
  }
  clip.tracks.push_back({.node = kHips, .property = Track::Property::kPosition});
  const int steps = static_cast<int>(std::round(seconds * keys_a_second));
  for (int step = 0; step <= steps; ++step) {
    const Stance stance = stance_at(static_cast<float>(step % steps) / steps);
    for (Track& track : clip.tracks) {
      track.times.push_back(seconds * step / steps);
      if (track.property == Track::Property::kPosition) {
        track.values.insert(track.values.end(), {stance.hips.x, stance.hips.y, stance.hips.z});
      } else {
        const glm::quat& turn = stance.rotations[track.node];
        track.values.insert(track.values.end(), {turn.x, turn.y, turn.z, turn.w});
      }
    }
  }
  return clip;
}

Asset::Clip Sampled(const char* name, const Gait& gait) {
  Asset::Clip clip =
      Sampled(name, gait.seconds, 60, [&](float phase) { return Striding(gait, phase); });
  clip.markers = {{"left_step", 0}, {"right_step", gait.seconds / 2}};
  return clip;
}

}  // namespace

std::vector<Asset::Clip> MakeWalkerClips() {
  return {Sampled("idle", 6, 10, Idling), Sampled("walk", kWalk), Sampled("run", kRun),
          Sampled("wave", 2.5, 30, Waving)};
}

}  // namespace orrery::server
