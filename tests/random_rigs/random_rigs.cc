#include "tests/random_rigs/random_rigs.h"

#include "sim/base/check.h"
#include "sim/model/compile/compile.h"

namespace orrery {
namespace {

using Property = Track::Property;

constexpr int kMorphTargets = 5;

glm::vec3 RandomVector(Random& random, double low = -1, double high = 1) {
  return {random.Between(low, high), random.Between(low, high), random.Between(low, high)};
}

glm::quat RandomRotation(Random& random) {
  return glm::normalize(
      glm::quat{static_cast<float>(random.Between(0.2, 1)), RandomVector(random)});
}

void AppendValue(Random& random, Track& track) {
  std::vector<float>& values = track.values;
  if (track.property == Property::kRotation) {
    const bool flips = track.interpolation != Track::Interpolation::kCubic && random.Chance(0.3);
    const glm::quat q = RandomRotation(random) * (flips ? -1.0F : 1.0F);
    values.insert(values.end(), {q.x, q.y, q.z, q.w});
    return;
  }
  const bool scale = track.property == Property::kScale;
  for (int i = 0; i < (track.property == Property::kMorphWeights ? kMorphTargets : 3); ++i) {
    values.push_back(static_cast<float>(scale ? random.Between(0.7, 1.3) : random.Between(-1, 1)));
  }
}

Track RandomTrack(Random& random, int node, Property property, bool single_key) {
  Track track{node, property, static_cast<Track::Interpolation>(random.Below(3))};
  double time = single_key || random.Chance(0.7) ? 0 : random.Between(0, 0.5);
  for (uint64_t keys = single_key ? 1 : 1 + random.Below(4); keys > 0; --keys) {
    track.times.push_back(static_cast<float>(time));
    time += random.Chance(0.1) ? 0 : random.Between(0.1, 0.5);
    const int parts = track.interpolation == Track::Interpolation::kCubic ? 3 : 1;
    for (int part = 0; part < parts; ++part) AppendValue(random, track);
  }
  return track;
}

Asset::Clip RandomClip(Random& random, const Asset& asset, bool is_pose) {
  Asset::Clip clip;
  for (int node = 0; node < std::ssize(asset.nodes); ++node) {
    for (const Property property : {Property::kPosition, Property::kRotation, Property::kScale}) {
      if (random.Chance(0.4)) clip.tracks.push_back(RandomTrack(random, node, property, is_pose));
    }
    if (asset.nodes[node].mesh != kNone && random.Chance(0.7)) {
      clip.tracks.push_back(RandomTrack(random, node, Property::kMorphWeights, is_pose));
    }
  }
  // Those past the end are moved to it.
  clip.markers = {{"first", 0}, {"middle", random.Between(0, 0.5)}, {"last", 10}};
  return clip;
}

Mesh RandomMesh(Random& random, int joint_count) {
  Primitive primitive{.influences = 3, .morph_targets = std::vector<MorphTarget>(kMorphTargets)};
  for (uint32_t vertex = 0; vertex < 30; ++vertex) {
    primitive.indices.push_back(vertex);
    primitive.positions.push_back(RandomVector(random));
    for (int i = 0; i < primitive.influences; ++i) {
      primitive.joints.push_back(random.Below(joint_count));
      primitive.weights.push_back(i == 0 || random.Chance(0.3) ? random.Between(0.1, 1) : 0);
    }
    for (MorphTarget& target : primitive.morph_targets) {
      target.positions.push_back(RandomVector(random, -0.3, 0.3));
    }
  }
  return {.primitives = {primitive}};
}

std::string RandomNode(Random& random, const Rig& rig) {
  return rig.skeleton.names[random.Below(rig.skeleton.size())];
}

double RandomSeconds(Random& random) { return random.Chance(0.3) ? 0 : random.Between(0.1, 2); }

// There are only a few, so that one is often named again while it plays.
BlendSpace RandomBlendSpace(Random& random) {
  if (random.Chance(0.7)) return {{{"0", 0}, {"1", 1}, {"2", 3}}};
  return {{{"3", 2}, {"1", -1}}};
}

AnimationPatch RandomBlend(Random& random) {
  AnimationPatch patch{.fade_seconds = RandomSeconds(random),
                       .layer = static_cast<int>(random.Below(2))};
  if (random.Chance(0.2)) {
    patch.locomotion = {.clips = {"3", "0", "1"}, .speeds = {0, 1, 3}};
  } else {
    patch.blend_space = RandomBlendSpace(random);
    patch.parameter = random.Between(-1, 3);
  }
  if (random.Chance(0.3)) patch.speed = random.Between(-1, 2);
  return patch;
}

AnimationPatch RandomAnimation(Random& random, const Rig& rig) {
  AnimationPatch patch{.fade_seconds = RandomSeconds(random),
                       .layer = random.Chance(0.6) ? 0 : static_cast<int>(random.Below(3))};
  if (random.Chance(0.7)) {
    patch.clip = random.Chance(0.1) ? "" : rig.clips[random.Below(rig.clips.size())].name;
    patch.one_shot = !patch.clip->empty() && random.Chance(0.25);
  }
  if (patch.clip && !patch.one_shot && random.Chance(0.4))
    patch.loop = static_cast<LoopMode>(random.Below(3));
  if (random.Chance(0.2)) patch.time = random.Between(-1, 2);
  if (random.Chance(0.1)) patch.advance = random.Between(-1, 1);
  if (random.Chance(0.3)) patch.speed = random.Between(-2, 2);
  if (random.Chance(0.2)) patch.paused = random.Chance(0.3);
  if (random.Chance(0.2)) patch.weight = random.Between(0, 1);
  if (random.Chance(0.2)) patch.mask = {{RandomNode(random, rig), RandomNode(random, rig)}};
  if (patch.layer > 0 && random.Chance(0.4)) patch.additive = random.Chance(0.7);
  if (random.Chance(0.2)) patch.root_motion = static_cast<RootMotion>(random.Below(2));
  return patch;
}

NodePatch RandomNodePatch(Random& random, const Rig& rig) {
  NodePatch patch{.node = rig.skeleton.names[random.Below(3) * (rig.skeleton.size() - 1) / 2],
                  .over_seconds = RandomSeconds(random)};
  switch (random.Below(5)) {
    case 0:
      patch.position = RandomVector(random, -3, 3);
      break;
    case 1:
      patch.rotation = RandomRotation(random);
      break;
    case 2:
      patch.scale = RandomVector(random, 0.5, 2);
      break;
    case 3:
      patch.axis = random.Chance(0.5) ? glm::vec3(0, 2, 0) : RandomVector(random);
      patch.degrees = random.Between(-400, 400);
      break;
    default:
      patch.release = true;
  }
  return patch;
}

template <typename Patch>
Patch RandomConstraintPatch(Random& random, const std::vector<std::string>& nodes) {
  Patch patch{.nodes = nodes, .fade_seconds = RandomSeconds(random)};
  patch.release = random.Chance(0.15);
  if (patch.release) return patch;
  patch.target = ConstraintTarget{.position = RandomVector(random, -3, 3), .model_space = true};
  if (random.Chance(0.4)) patch.weight = random.Between(0, 1);
  if (random.Chance(0.4)) patch.max_degrees = random.Between(0, 180);
  return patch;
}

}  // namespace

Asset RandomAsset(Random& random, int node_count) {
  Asset asset{.meshes = {RandomMesh(random, node_count)}, .skins = {Skin()}};
  for (int node = 0; node < node_count; ++node) {
    // A parent comes after its children, which is the order that compiling has to undo.
    const int later = node_count - 1 - node;
    const bool is_root = later == 0 || random.Chance(0.05);
    NodeTransform rest{RandomVector(random), RandomRotation(random)};
    if (random.Chance(0.3)) rest.scale = RandomVector(random, 0.7, 1.3);
    if (random.Chance(0.1)) rest.scale.y = -rest.scale.y;
    asset.nodes.push_back(
        {.parent = is_root ? kNone : node + 1 + static_cast<int>(random.Below(later)),
         .rest = rest});
    asset.skins[0].joints.push_back(node);
    asset.skins[0].inverse_bind_matrices.push_back(
        NodeTransform{RandomVector(random), RandomRotation(random)}.ToMatrix());
  }
  asset.nodes.front().mesh = asset.nodes.back().mesh = 0;
  asset.nodes.back().skin = 0;
  for (int clip = 0; clip < 4; ++clip) asset.clips.push_back(RandomClip(random, asset, clip == 3));
  return asset;
}

std::shared_ptr<const Model> RandomModel(Random& random, int node_count) {
  const auto model = CompileModel(RandomAsset(random, node_count));
  ORRERY_CHECK(model.ok());
  return *model;
}

ControllerEdit RandomEdit(Random& random, const Rig& rig) {
  if (random.Chance(0.15)) return RandomBlend(random);
  if (random.Chance(0.7)) return RandomAnimation(random, rig);
  if (random.Chance(0.7)) return RandomNodePatch(random, rig);
  MorphPatch patch{.target = std::to_string(random.Below(2)),
                   .over_seconds = RandomSeconds(random),
                   .release = random.Chance(0.3)};
  if (!patch.release) patch.weight = random.Between(-2, 3);
  return patch;
}

ControllerEdit RandomConstraintEdit(Random& random, const Rig& rig) {
  const Skeleton& skeleton = rig.skeleton;
  std::vector<std::string> chain;
  for (auto node = static_cast<int>((1 + random.Below(3)) * (skeleton.size() - 1) / 3);
       node != kNone && chain.size() < 3; node = skeleton.parents[node]) {
    chain.insert(chain.begin(), skeleton.names[node]);
  }
  if (chain.size() < 3 || random.Chance(0.5)) {
    auto patch = RandomConstraintPatch<LookAtPatch>(random, chain);
    if (random.Chance(0.3)) patch.forward = RandomVector(random);
    return patch;
  }
  auto patch = RandomConstraintPatch<IkPatch>(random, chain);
  if (random.Chance(0.4)) patch.pole = RandomVector(random);
  if (random.Chance(0.3)) patch.min_bend_degrees = random.Between(0, 60);
  if (random.Chance(0.3)) patch.max_bend_degrees = random.Between(60, 180);
  return patch;
}

}  // namespace orrery
