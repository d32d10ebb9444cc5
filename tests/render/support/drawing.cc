#include "tests/render/support/drawing.h"

#include <cstdlib>
#include <fstream>
#include <iostream>

#include "render/encode/encode.h"
#include "render/gl/renderer.h"
#include "sim/base/check.h"
#include "sim/model/deform.h"

namespace orrery::render {
namespace {

template <typename T>
T OrStop(absl::StatusOr<T> result) {
  if (!result.ok()) {
    std::cerr << result.status() << "\n";
    std::abort();
  }
  return *std::move(result);
}

}  // namespace

Instance& AddInstance(DrawList& list, std::shared_ptr<const Model> model,
                      const Transform& transform, const Pose& pose) {
  Instance instance{
      .model = std::move(model), .transform = transform, .id = list.instances.size() + 1};
  if (!pose.matrices.empty()) instance.first_matrix = std::ssize(list.matrices);
  if (!pose.morph_weights.empty()) instance.first_morph_weight = std::ssize(list.morph_weights);
  list.matrices.insert(list.matrices.end(), pose.matrices.begin(), pose.matrices.end());
  list.morph_weights.insert(list.morph_weights.end(), pose.morph_weights.begin(),
                            pose.morph_weights.end());
  return list.instances.emplace_back(std::move(instance));
}

DrawList Portrait(const std::shared_ptr<const Model>& model, const Pose& pose,
                  const glm::dvec3& from) {
  const Box box = pose.matrices.empty() ? model->rig.box : ExactBounds(*model, pose);
  const double distance = glm::length(box.size()) * 1.25;
  DrawList list;
  list.camera = Camera::LookingAt(box.center() + glm::normalize(from) * distance, box.center());
  list.camera.near = distance / 10;
  list.camera.far = distance * 10;
  list.environment = Environment::Studio(list.camera);
  AddInstance(list, model, {}, pose);
  return list;
}

Frame Draw(const DrawList& list) {
  static Renderer* const renderer = OrStop(Renderer::Create({})).release();
  return OrStop(renderer->Draw(list));
}

void SavePng(const Frame& frame, const std::filesystem::path& path) {
  std::ofstream file(path, std::ios::binary);
  file << OrStop(EncodePng(frame));
  ORRERY_CHECK(file.good());
}

}  // namespace orrery::render
