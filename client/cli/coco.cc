#include "client/cli/coco.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <map>
#include <nlohmann/json.hpp>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "client/cli/output.h"
#include "sim/base/error.h"

namespace orrery::client::cli {
namespace {

using Json = nlohmann::ordered_json;
using CameraView = v1::CaptureResponse::View;

// A mask as COCO has it: the lengths of runs that are off and on in turn, down each column.
struct RunLengths {
  void Add(int64_t pixel) {
    if (counts.empty() || pixel != end) counts.insert(counts.end(), {pixel - end, 0});
    ++counts.back();
    end = pixel + 1;
  }

  std::vector<int64_t> counts;
  int64_t end = 0;  // Of the last run.
};

// Of every entity of a view, by id.
absl::StatusOr<std::map<uint64_t, RunLengths>> MasksOf(const CameraView& view) {
  const int64_t pixels = int64_t{view.width()} * view.height();
  const std::string& npy = view.ids().data();
  if (std::ssize(npy) < pixels * 8) {
    return Internal("BAD_ANSWER", "the server's picture of ids is too short");
  }
  const char* const ids = npy.data() + npy.size() - pixels * 8;
  std::map<uint64_t, RunLengths> masks;
  auto mask = masks.end();
  for (int64_t x = 0; x < view.width(); ++x) {
    for (int64_t y = 0; y < view.height(); ++y) {
      uint64_t id = 0;
      std::memcpy(&id, ids + (y * view.width() + x) * 8, 8);
      if (mask == masks.end() || mask->first != id) mask = masks.try_emplace(id).first;
      mask->second.Add(x * view.height() + y);
    }
  }
  for (auto& [id, runs] : masks) {
    if (runs.end < pixels) runs.counts.push_back(pixels - runs.end);
  }
  return masks;
}

Json JsonOf(const v1::Vec3& vector) { return {vector.x(), vector.y(), vector.z()}; }
Json JsonOf(const v1::PixelBox& box) { return {box.x(), box.y(), box.width(), box.height()}; }

Json RowsOf(const google::protobuf::RepeatedField<double>& matrix) {
  Json rows;
  const int columns = matrix.size() / 3;
  for (auto row = matrix.begin(); columns > 0 && row != matrix.end(); row += columns) {
    rows.push_back(std::vector(row, row + columns));
  }
  return rows;
}

// COCO's flag: 0 for a joint that is not in the picture, 1 for a hidden one, 2 for a visible one.
int FlagOf(const v1::Keypoint& joint) {
  if (joint.visibility() == v1::Keypoint::VISIBILITY_OUT_OF_VIEW) return 0;
  return joint.visibility() == v1::Keypoint::VISIBILITY_VISIBLE ? 2 : 1;
}

// In the order of `wanted`, by name.
void AddKeypoints(const v1::Annotation& entity, const std::vector<v1::Keypoint>& wanted,
                  Json& annotation) {
  std::map<std::string_view, const v1::Keypoint*> by_name;
  for (const v1::Keypoint& joint : entity.joints()) by_name[joint.name()] = &joint;
  // Rounding down keeps a point in its pixel.
  const auto shortened = [](double number) { return std::floor(number * 100) / 100; };
  Json pixels = Json::array();
  Json positions = Json::array();
  int count = 0;
  for (const v1::Keypoint& named : wanted) {
    const v1::Keypoint* const joint = by_name[named.name()];
    const int flag = joint != nullptr ? FlagOf(*joint) : 0;
    pixels.push_back(flag > 0 ? shortened(joint->x()) : 0);
    pixels.push_back(flag > 0 ? shortened(joint->y()) : 0);
    pixels.push_back(flag);
    positions.push_back(joint != nullptr ? JsonOf(joint->position()) : Json());
    if (flag > 0) ++count;
  }
  annotation["num_keypoints"] = count;
  annotation["keypoints"] = std::move(pixels);
  annotation["keypoints_3d"] = std::move(positions);
}

// All but the ids that COCO numbers things by, and the keypoints.
Json JsonOf(const v1::Annotation& entity, const CameraView& view, const RunLengths& mask) {
  const v1::OrientedBox& box = entity.box_3d();
  const v1::Quat& turn = box.rotation();
  return {{"bbox", JsonOf(entity.box())},
          {"area", entity.pixels()},
          {"iscrowd", 0},
          {"segmentation", {{"size", {view.height(), view.width()}}, {"counts", mask.counts}}},
          {"entity", entity.name()},
          {"entity_id", entity.id()},
          {"tags", std::vector(entity.tags().begin(), entity.tags().end())},
          {"visible_share", entity.visible_share()},
          {"truncation", entity.truncation()},
          {"occlusion", entity.occlusion()},
          {"full_bbox", entity.has_full_box() ? JsonOf(entity.full_box()) : Json()},
          {"box_3d",
           {{"center", JsonOf(box.center())},
            {"size", JsonOf(box.size())},
            {"rotation", {turn.x(), turn.y(), turn.z(), turn.w()}}}}};
}

// COCO counts categories and their keypoints from 1.
Json CategoryJson(size_t index, const std::string& name, const std::vector<v1::Keypoint>& joints) {
  Json names = Json::array();
  Json bones = Json::array();
  for (const v1::Keypoint& joint : joints) {
    names.push_back(joint.name());
    if (joint.parent() >= 0) bones.push_back({joint.parent() + 1, names.size()});
  }
  return {{"id", index + 1},
          {"name", name},
          {"supercategory", "entity"},
          {"keypoints", names},
          {"skeleton", bones}};
}

// What was typed as an argument need not be UTF-8.
std::string TextOf(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

}  // namespace

CocoWriter::CocoWriter(Options options)
    : options_(std::move(options)), draft_(options_.folder / "annotations.json.part") {
  for (const std::string& name : options_.classes) categories_.push_back({name});
}

absl::Status CocoWriter::Add(const v1::CaptureResponse& capture) {
  if (!file_.is_open()) {
    std::error_code reported_by_open;
    std::filesystem::create_directories(options_.folder, reported_by_open);
    file_.open(draft_, std::ios::binary);
    const Json info = {{"description", "Drawn and annotated by Orrery"}, {"world", options_.world}};
    file_ << R"({"info":)" << TextOf(info) << R"(,"licenses":[],"annotations":[)";
    ORRERY_RETURN_IF_ERROR(CheckWritten());
  }
  for (int camera = 0; camera < capture.views_size(); ++camera) {
    ORRERY_RETURN_IF_ERROR(AddView(capture, camera));
  }
  ++frames_;
  return CheckWritten();
}

absl::Status CocoWriter::AddView(const v1::CaptureResponse& capture, int camera) {
  const CameraView& view = capture.views(camera);
  ORRERY_ASSIGN_OR_RETURN(auto masks, MasksOf(view));
  Json image = {{"id", images() + 1}, {"width", view.width()}, {"height", view.height()}};
  for (const auto& [key, folder, picture] :
       {std::tuple("file_name", "images", &view.color()),
        std::tuple("depth_file", "depth", &view.depth()),
        std::tuple("ids_file", "ids", &view.ids()),
        std::tuple("normals_file", "normals", &view.normals())}) {
    if (picture->data().empty() || (picture == &view.ids() && !options_.save_ids)) continue;
    const std::string name = absl::StrFormat("%06d-%02d%s", frames_, camera, ExtensionOf(*picture));
    std::error_code reported_by_save;
    std::filesystem::create_directory(options_.folder / folder, reported_by_save);
    ORRERY_RETURN_IF_ERROR(SaveFile(options_.folder / folder / name, picture->data()));
    image[key] = name;
  }
  image.update({{"frame", frames_},
                {"camera", camera},
                {"time", capture.time()},
                {"revision", capture.revision()},
                {"intrinsic_matrix", RowsOf(view.intrinsic_matrix())},
                {"extrinsic_matrix", RowsOf(view.extrinsic_matrix())}});
  images_.push_back(TextOf(image));

  for (const v1::Annotation& entity : view.entities()) {
    if (entity.visible_share() < options_.min_visible_share) continue;
    const int category = CategoryOf(entity);
    if (category < 0) continue;
    std::vector<v1::Keypoint>& joints = categories_[category].joints;
    if (joints.empty()) joints.assign(entity.joints().begin(), entity.joints().end());
    Json annotation = {
        {"id", ++annotations_}, {"image_id", images()}, {"category_id", category + 1}};
    annotation.update(JsonOf(entity, view, masks[entity.id()]));
    AddKeypoints(entity, joints, annotation);
    file_ << (annotations_ > 1 ? ",\n" : "\n") << TextOf(annotation);
  }
  return absl::OkStatus();
}

int CocoWriter::CategoryOf(const v1::Annotation& entity) {
  const bool by_model = options_.classes.empty();
  for (int i = 0; i < std::ssize(categories_); ++i) {
    const std::string& name = categories_[i].name;
    if (name == entity.model()) return i;
    if (!by_model && std::ranges::count(entity.tags(), name) > 0) return i;
  }
  if (!by_model) return -1;
  categories_.push_back({entity.model()});
  return static_cast<int>(categories_.size()) - 1;
}

absl::Status CocoWriter::Finish() {
  Json categories = Json::array();
  for (const auto& [name, joints] : categories_) {
    categories.push_back(CategoryJson(categories.size(), name, joints));
  }
  file_ << "],\n\"images\":[\n"
        << absl::StrJoin(images_, ",\n") << "],\n\"categories\":" << TextOf(categories) << "}\n";
  file_.close();
  std::error_code error;
  if (file_.good()) std::filesystem::rename(draft_, options_.folder / "annotations.json", error);
  if (error) file_.setstate(std::ios::failbit);
  return CheckWritten();
}

absl::Status CocoWriter::CheckWritten() const {
  if (file_.good()) return absl::OkStatus();
  return FailedPrecondition("CANNOT_WRITE", "cannot write %s: %s", Quoted(draft_.string()),
                            std::strerror(errno));
}

}  // namespace orrery::client::cli
