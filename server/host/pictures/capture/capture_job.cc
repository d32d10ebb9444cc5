#include "server/host/pictures/capture/capture_job.h"

#include <algorithm>
#include <utility>

#include "render/frame/projector.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

// A frame that has been copied already. It can be asked for again if a worker is lost.
class CopiedFrame final : public FrameSource {
 public:
  explicit CopiedFrame(FrameContent content) : content_(std::move(content)) {}

  absl::StatusOr<FrameContent> ContentOf(int /*frame*/, const std::stop_token& /*stop*/) override {
    return content_;
  }

 private:
  FrameContent content_;
};

void DescribeView(const render::DrawList& list, v1::CaptureResponse::View& view) {
  view.set_width(list.width);
  view.set_height(list.height);
  const render::Projector projector(list);
  const glm::dvec3 origin = projector.ToView(glm::dvec3(0));
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      view.add_extrinsic_matrix(projector.rotation()[column][row]);
    }
    view.add_extrinsic_matrix(origin[row]);
  }
  if (list.camera.projection != render::Projection::kPerspective) return;
  const double focal = projector.focal_length();
  for (const double number :
       {focal, 0.0, list.width / 2.0, 0.0, focal, list.height / 2.0, 0.0, 0.0, 1.0}) {
    view.add_intrinsic_matrix(number);
  }
}

v1::Picture& PictureOf(render::Output output, v1::CaptureResponse::View& view) {
  switch (output) {
    case render::Output::kDepth:
      return *view.mutable_depth();
    case render::Output::kIds:
      return *view.mutable_ids();
    case render::Output::kNormals:
      return *view.mutable_normals();
    case render::Output::kColor:
      break;
  }
  return *view.mutable_color();
}

}  // namespace

CaptureJob::CaptureJob(CaptureSpec spec, std::vector<std::unique_ptr<WorldFrames>> cameras)
    : spec_(std::move(spec)), cameras_(std::move(cameras)) {}

absl::StatusOr<bool> CaptureJob::Advance(const RenderBackend& backend,
                                         const std::stop_token& stop) {
  if (!cameras_.empty()) ORRERY_RETURN_IF_ERROR(CopyWorld(stop));
  if (!job_) job_.emplace(StartPicture());
  ORRERY_ASSIGN_OR_RETURN(std::optional<v1::Picture> drawn, (*job_)(backend, stop));
  if (!drawn) return false;
  job_.reset();

  const size_t pictures = spec_.views[view_].pictures.size();
  if (picture_ < pictures) {
    AddPicture(*std::move(drawn));
  } else {
    ORRERY_RETURN_IF_ERROR(AddAnnotations(*std::move(drawn)));
  }
  if (++picture_ == pictures + (spec_.annotations ? 1 : 0)) {
    contents_[view_] = {};
    subjects_[view_] = {};
    picture_ = 0;
    ++view_;
    ORRERY_RETURN_IF_ERROR(CheckBytes(response_.ByteSizeLong(), spec_.max_bytes));
  }
  return view_ == spec_.views.size();
}

absl::Status CaptureJob::CopyWorld(const std::stop_token& stop) {
  const auto inspect = [&](const World& world, const WorldCopy& copy) {
    subjects_.push_back(spec_.annotations ? SubjectsOf(world, copy) : Subjects());
  };
  ORRERY_ASSIGN_OR_RETURN(contents_, WorldFrames::ContentsOf(cameras_, stop, inspect));
  cameras_.clear();

  const FrameContent& first = contents_.front();
  response_.set_time(first.time);
  response_.set_tick(first.tick);
  response_.set_revision(first.revision);
  response_.set_extrapolated(first.extrapolated);
  for (FrameContent& content : contents_) {
    // The others found the past by revision, which has no skipped ticks.
    content.tick = first.tick;
    DescribeView(content.list, *response_.add_views());
  }
  return absl::OkStatus();
}

CaptureJob::Subjects CaptureJob::SubjectsOf(const World& world, const WorldCopy& copy) const {
  Subjects subjects;
  for (int i = 0; i < std::ssize(copy.instances()); ++i) {
    const Entity& entity = world.entity(world.entities().SlotOf(copy.instances()[i].id));
    if (!spec_.tags.Admits(*entity.traits)) continue;
    subjects.instances.push_back(i);
    v1::Annotation& described = subjects.entities.emplace_back();
    described.set_id(entity.id);
    described.set_name(entity.name);
    described.set_model(entity.model->name);
    described.mutable_tags()->Assign(entity.traits->tags.begin(), entity.traits->tags.end());
  }
  return subjects;
}

PictureJob CaptureJob::StartPicture() const {
  const std::vector<PictureSpec>& pictures = spec_.views[view_].pictures;
  const PictureSpec& spec = pictures[std::min(picture_, pictures.size() - 1)];
  FrameContent content = contents_[view_];
  content.list.output = spec.file.output;
  if (picture_ == pictures.size()) content.annotate = {subjects_[view_].instances, spec_.joints};
  return {spec, std::make_shared<CopiedFrame>(std::move(content))};
}

void CaptureJob::AddPicture(v1::Picture picture) {
  v1::CaptureResponse::View& view = *response_.mutable_views(static_cast<int>(view_));
  *view.mutable_camera() = picture.camera();
  PictureOf(spec_.views[view_].pictures[picture_].file.output, view) = std::move(picture);
}

absl::Status CaptureJob::AddAnnotations(v1::Picture annotated) {
  if (!annotated.has_annotations()) {
    return FailedPrecondition("WORKER_VERSION",
                              "the render worker is too old to annotate pictures");
  }
  v1::CaptureResponse::View& view = *response_.mutable_views(static_cast<int>(view_));
  view.set_entities_left_out(annotated.annotations().entities_left_out());
  view.mutable_entities()->Swap(annotated.mutable_annotations()->mutable_entities());
  const std::vector<v1::Annotation>& known = subjects_[view_].entities;
  for (v1::Annotation& entity : *view.mutable_entities()) {
    const auto found = std::ranges::lower_bound(known, entity.id(), {}, &v1::Annotation::id);
    if (found != known.end() && found->id() == entity.id()) entity.MergeFrom(*found);
  }
  return absl::OkStatus();
}

}  // namespace orrery::server
