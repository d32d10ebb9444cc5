#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <vector>

#include "orrery/v1/render.pb.h"
#include "server/host/pictures/capture/capture_spec.h"
#include "server/host/pictures/frames/world_frames.h"
#include "server/host/pictures/queue/picture_job.h"

namespace orrery::server {

// The render queue's job for one capture. Its first call copies the world for every camera. Each
// call then draws one picture, or annotates one view, so that other jobs can run in between.
class CaptureJob {
 public:
  // `cameras` has one source for each view.
  CaptureJob(CaptureSpec spec, std::vector<std::unique_ptr<WorldFrames>> cameras);

  // Returns true once the response is whole.
  absl::StatusOr<bool> Advance(const RenderBackend& backend, const std::stop_token& stop);
  v1::CaptureResponse TakeResponse() { return std::move(response_); }

 private:
  // What the world says of the entities that a view may annotate.
  struct Subjects {
    std::vector<int> instances;
    std::vector<v1::Annotation> entities;  // By id, with only their ids, names, models and tags.
  };

  absl::Status CopyWorld(const std::stop_token& stop);
  Subjects SubjectsOf(const World& world, const WorldCopy& copy) const;
  PictureJob StartPicture() const;
  void AddPicture(v1::Picture picture);
  absl::Status AddAnnotations(v1::Picture annotated);

  CaptureSpec spec_;
  std::vector<std::unique_ptr<WorldFrames>> cameras_;  // Empty once they have been copied.
  std::vector<FrameContent> contents_;                 // These two are for each view.
  std::vector<Subjects> subjects_;

  // What is being drawn. After a view's pictures come its annotations.
  size_t view_ = 0;
  size_t picture_ = 0;
  std::optional<PictureJob> job_;

  v1::CaptureResponse response_;
};

}  // namespace orrery::server
