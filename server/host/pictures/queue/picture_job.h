#pragma once

#include <memory>
#include <optional>

#include "orrery/v1/render.pb.h"
#include "server/host/pictures/frames/frame_content.h"
#include "server/host/pictures/queue/caller.h"
#include "server/host/pictures/queue/frame_assembler.h"
#include "server/host/pictures/queue/panorama_finder.h"
#include "server/host/pictures/queue/render_workers.h"
#include "server/host/pictures/spec/picture_spec.h"

namespace orrery::server {

// The render queue's job for one picture. It draws one frame a call, so that other jobs can run
// between the frames of a long animation.
class PictureJob {
 public:
  PictureJob(const PictureSpec& spec, std::shared_ptr<FrameSource> source,
             FrameProgress progress = {});

  // Draws the next frame. With the last one comes the picture.
  absl::StatusOr<std::optional<v1::Picture>> operator()(const RenderBackend& backend,
                                                        const std::stop_token& stop);

 private:
  // As RenderWorkers::RemoteJob::Add.
  absl::StatusOr<std::optional<v1::Picture>> Draw(FrameContent& content,
                                                  const RenderBackend& backend,
                                                  const std::stop_token& stop);
  v1::Picture Finish(v1::Picture last);

  PictureSpec spec_;
  std::shared_ptr<FrameSource> source_;
  PanoramaFinder panoramas_;
  FrameProgress progress_;
  int drawn_ = 0;
  // The first frame sets one of these, according to the backend.
  std::optional<FrameAssembler> assembler_;
  std::unique_ptr<RenderWorkers::RemoteJob> remote_;
  v1::Picture picture_;
};

// All that a picture says of its frame: the camera, the moment, and the counts that are in `drawn`.
v1::Picture DescribeFrame(const FrameContent& content, const v1::Picture& drawn);

}  // namespace orrery::server
