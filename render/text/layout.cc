#include "render/text/layout.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "render/frame/poses.h"

namespace orrery::render {
namespace {

constexpr glm::vec4 kCaptionColor(1);
constexpr glm::vec4 kCaptionBackground(0, 0, 0, 0.625F);
constexpr int kWidestLabelEms = 20;
// A box grows by this many pixels on every side, so that the smallest covers a pixel's middle, and
// none is hidden by the surfaces that it is around.
constexpr double kBoxMarginPixels = 0.75;
// Labels that find no room take time too. Placing stops once the labels tried would have covered
// the picture so many times.
constexpr int64_t kMostCoverings = 4;

// In the world. There is none if all of the instance is hidden.
std::optional<glm::dvec3> TopOf(const Instance& instance, InstancePoses& poses) {
  const Box box =
      instance.transform.ToMatrix() * BoxOfParts(instance, poses.RestMatricesOf(instance));
  if (box.empty() || instance.tint.a <= 0) return std::nullopt;
  return glm::dvec3(box.center().x, box.max.y, box.center().z);
}

// `box` is in the space of `transform`.
std::optional<glm::mat4> OcclusionBox(const Box& box, const Transform& transform,
                                      const Camera& camera, const Projector& projector) {
  const glm::dvec3 center = transform.Apply(box.center());
  const double depth = projector.ToView(center).z;
  const glm::dvec3 half = glm::abs(transform.scale) * box.size() / 2.0 +
                          kBoxMarginPixels * projector.PixelSizeAt(depth);
  const glm::dvec3 forward = glm::conjugate(transform.rotation) * camera.forward();
  if (!(depth > glm::dot(glm::abs(forward), glm::abs(half)))) return std::nullopt;
  return glm::mat4(Transform{center - camera.eye, transform.rotation, half}.ToMatrix());
}

int SizeInPixels(float size) {
  return static_cast<int>(std::lround(std::clamp(size, kMinTextSize, 4 * kMaxTextSize)));
}

class Placer {
 public:
  Placer(const DrawList& list, Typesetter& typesetter)
      : picture_(list.width, list.height), size_(list.text.size), typesetter_(typesetter) {}

  void AddCaption(const std::string& text, bool at_top) {
    if (text.empty()) return;
    const int size = SizeInPixels(size_);
    const glm::ivec2 margin = glm::min(glm::ivec2(size / 2), picture_ / 16);
    glm::ivec2 room = picture_ - 2 * margin;
    if (!boxes_.empty()) room.y -= boxes_.back().pixels.size().y;
    if (room.y < 1) return;
    auto coverage = typesetter_.Typeset(text, {size, room});
    const int top = at_top ? margin.y : picture_.y - margin.y - coverage->size.y;
    Add({margin.x, top}, std::move(coverage), kCaptionColor, kCaptionBackground, size);
  }

  void AddLabel(const LabelAnchor& anchor) {
    const TextOverlay::Label& label = *anchor.label;
    const int size = SizeInPixels(size_ * label.scale);
    const glm::ivec2 foot(anchor.pixel.x, std::max(0.0, anchor.pixel.y - size / 4.0));
    // Any text would cover this pixel, so most of a crowd's labels need no typesetting.
    if (!HasRoom({foot - glm::ivec2(0, 1), foot + glm::ivec2(1, 0)})) return;
    if (tried_pixels_ > kMostCoverings * picture_.x * picture_.y) return;

    const glm::ivec2 room(std::min(picture_.x, kWidestLabelEms * size), picture_.y);
    auto coverage = typesetter_.Typeset(label.text, {size, room, /*centered=*/true});
    tried_pixels_ += std::ssize(coverage->pixels);
    const glm::ivec2 corner = glm::clamp(foot - coverage->size / glm::ivec2(2, 1), glm::ivec2(0),
                                         picture_ - coverage->size);
    Add(corner, std::move(coverage), label.color, label.background, size);
  }

  std::vector<TextBox> Finish() && { return std::move(boxes_); }

 private:
  bool HasRoom(const PixelRange& pixels) const {
    return std::ranges::none_of(boxes_,
                                [&](const TextBox& box) { return box.pixels.Overlaps(pixels); });
  }

  void Add(const glm::ivec2& corner, std::shared_ptr<const Coverage> coverage,
           const glm::vec4& color, const glm::vec4& background, int size) {
    const PixelRange pixels{corner, corner + coverage->size};
    if (!HasRoom(pixels)) return;
    boxes_.push_back({pixels, std::move(coverage), color, background, size / 4.0F});
  }

  const glm::ivec2 picture_;
  const float size_;
  Typesetter& typesetter_;
  std::vector<TextBox> boxes_;
  int64_t tried_pixels_ = 0;
};

}  // namespace

std::vector<LabelAnchor> FindAnchors(const DrawList& list) {
  const Projector projector(list);
  InstancePoses poses(list);
  std::vector<LabelAnchor> anchors;
  for (const TextOverlay::Label& label : list.text.labels) {
    const std::optional<glm::dvec3> base =
        label.instance == kNone ? glm::dvec3(0) : TopOf(list.instances[label.instance], poses);
    if (!base || label.text.empty()) continue;
    const glm::dvec3 seen = projector.ToView(*base + label.position);
    if (seen.z > 0 && projector.Contains(projector.ToPixel(seen))) {
      anchors.push_back({&label, projector.ToPixel(seen), seen.z});
    }
  }
  std::ranges::stable_sort(anchors, {}, &LabelAnchor::depth);
  anchors.resize(std::min(anchors.size(), kMaxLabels));

  for (LabelAnchor& anchor : anchors) {
    Box box{glm::dvec3(0), glm::dvec3(0)};
    Transform transform{.position = anchor.label->position};
    if (anchor.label->instance != kNone) {
      const Instance& instance = list.instances[anchor.label->instance];
      box = BoxOfParts(instance, poses.MatricesOf(instance));
      transform = instance.transform;
    }
    anchor.box = OcclusionBox(box, transform, list.camera, projector);
  }
  return anchors;
}

std::vector<TextBox> PlaceText(const DrawList& list, std::span<const LabelAnchor> anchors,
                               Typesetter& typesetter) {
  Placer placer(list, typesetter);
  placer.AddCaption(list.text.timestamp, /*at_top=*/true);
  placer.AddCaption(list.text.caption, /*at_top=*/false);
  for (const LabelAnchor& anchor : anchors) placer.AddLabel(anchor);
  return std::move(placer).Finish();
}

}  // namespace orrery::render
