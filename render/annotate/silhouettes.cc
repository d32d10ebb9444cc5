#include "render/annotate/silhouettes.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "sim/base/error.h"

namespace orrery::render {
namespace {

// Of all the passes with one camera. Past it they are drawn smaller, and the shares are coarser.
constexpr double kMostPassPixels = 1 << 26;
// What is beyond the edges is counted in a picture that is so many times as wide and as high.
constexpr double kWideView = 3;

// Draws silhouettes in as few passes as it can: instances share a pass if their boxes are apart.
class SilhouettePasses {
 public:
  // `view` is how many times the list's width and height the passes take in, about its middle.
  SilhouettePasses(DrawList& list, const std::vector<Instance>& instances,
                   const glm::dvec2& picture, double view)
      : list_(list), instances_(instances), picture_(picture), view_(view) {}

  void Add(Annotation& annotation) {
    Member member{&annotation, {glm::ivec2(0), glm::ivec2(picture_)}};
    if (const auto& box = annotation.full_box) {
      const auto in_pass = [&](const glm::dvec2& pixel, double margin) {
        const glm::dvec2 moved = (pixel - picture_ / 2.0) / view_ + picture_ / 2.0 + margin;
        return glm::ivec2(glm::clamp(moved, glm::dvec2(0), picture_));
      };
      member.range = {in_pass(box->min, -1), in_pass(box->max, 2)};
    }
    const auto has_room = [&](const std::vector<Member>& pass) {
      return std::ranges::none_of(
          pass, [&](const Member& other) { return other.range.Overlaps(member.range); });
    };
    const auto found = std::ranges::find_if(passes_, has_room);
    (found != passes_.end() ? *found : passes_.emplace_back()).push_back(member);
  }

  // Calls visit(annotation, pixel, area) for each pixel of each silhouette, with its middle and its
  // area in the pixels of the original picture.
  template <typename Visit>
  absl::Status Draw(DrawFunction draw, Visit visit) {
    const double pixels = static_cast<double>(passes_.size()) * picture_.x * picture_.y;
    const double shrink = pixels > kMostPassPixels ? std::sqrt(kMostPassPixels / pixels) : 1;
    const glm::dvec2 size = glm::ceil(picture_ * shrink);
    const glm::dvec2 step = picture_ / size * view_;
    const glm::dvec2 first_middle = picture_ * (1 - view_) / 2.0 + step / 2.0;
    list_.width = static_cast<int>(size.x);
    list_.height = static_cast<int>(size.y);

    for (const std::vector<Member>& pass : passes_) {
      list_.instances.clear();
      for (const Member& each : pass)
        list_.instances.push_back(instances_[each.annotation->instance]);
      ORRERY_ASSIGN_OR_RETURN(const Frame frame, draw(list_));
      for (const auto& [annotation, range] : pass) {
        const uint64_t id = instances_[annotation->instance].id;
        const glm::ivec2 min(glm::dvec2(range.min) * size / picture_);
        const glm::ivec2 max(glm::min(glm::ceil(glm::dvec2(range.max) * size / picture_), size));
        for (int y = min.y; y < max.y; ++y) {
          for (int x = min.x; x < max.x; ++x) {
            if (frame.ids[static_cast<size_t>(y) * frame.width + x] != id) continue;
            visit(*annotation, first_middle + glm::dvec2(x, y) * step, step.x * step.y);
          }
        }
      }
    }
    return absl::OkStatus();
  }

 private:
  struct Member {
    Annotation* annotation = nullptr;
    PixelRange range;  // Around it, in a pass of the picture's size.
  };

  DrawList& list_;
  const std::vector<Instance>& instances_;
  const glm::dvec2 picture_;
  const double view_;
  std::vector<std::vector<Member>> passes_;
};

bool CrossesEdge(const Annotation& annotation, const Projector& projector) {
  const auto& box = annotation.full_box;
  return !box || !projector.Contains(box->min) || !projector.Contains(box->max);
}

void Widen(Camera& camera) {
  const double slope = kWideView * std::tan(glm::radians(camera.fov_degrees) / 2);
  camera.fov_degrees = glm::degrees(2 * std::atan(slope));
  camera.height *= kWideView;
}

}  // namespace

absl::Status MeasureSilhouettes(DrawList list, const Frame& ids, std::span<Annotation> annotations,
                                DrawFunction draw) {
  const Projector projector(list);
  const glm::dvec2 picture(list.width, list.height);
  const std::vector<Instance> instances = std::exchange(list.instances, {});
  list.output = Output::kIds;
  std::vector<double> hidden(instances.size());  // In pixels, for each instance.
  std::vector<double> outside(instances.size());

  SilhouettePasses inside(list, instances, picture, 1);
  for (Annotation& annotation : annotations) inside.Add(annotation);
  ORRERY_RETURN_IF_ERROR(
      inside.Draw(draw, [&](const Annotation& annotation, const glm::dvec2& pixel, double area) {
        const uint64_t shown =
            ids.ids[static_cast<size_t>(pixel.y) * ids.width + static_cast<size_t>(pixel.x)];
        if (shown != 0 && shown != instances[annotation.instance].id) {
          hidden[annotation.instance] += area;
        }
      }));

  Widen(list.camera);
  SilhouettePasses around(list, instances, picture, kWideView);
  for (Annotation& annotation : annotations) {
    if (CrossesEdge(annotation, projector)) around.Add(annotation);
  }
  ORRERY_RETURN_IF_ERROR(
      around.Draw(draw, [&](const Annotation& annotation, const glm::dvec2& pixel, double area) {
        if (!projector.Contains(pixel)) outside[annotation.instance] += area;
      }));

  for (Annotation& annotation : annotations) {
    const double in_picture = annotation.pixels + hidden[annotation.instance];
    annotation.occlusion = hidden[annotation.instance] / in_picture;
    annotation.truncation = 1 - in_picture / (in_picture + outside[annotation.instance]);
  }
  return absl::OkStatus();
}

}  // namespace orrery::render
