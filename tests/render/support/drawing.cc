#include "tests/render/support/drawing.h"

#include <cstdlib>
#include <iostream>

#include "render/gl/renderer.h"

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

Frame Draw(const DrawList& list) {
  static Renderer* const renderer = OrStop(Renderer::Create({})).release();
  return OrStop(renderer->Draw(list));
}

}  // namespace orrery::render
