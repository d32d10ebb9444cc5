#pragma once

#include <absl/functional/function_ref.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "orrery/v1/history.pb.h"
#include "server/access/model_patterns.h"
#include "server/host/pictures/frames/frame_content.h"
#include "server/host/pictures/frames/navigation_overlay.h"
#include "server/host/pictures/frames/world_camera.h"
#include "server/host/pictures/frames/world_copy.h"
#include "server/host/pictures/spec/picture_spec.h"
#include "sim/history/replay_clock.h"

namespace orrery::server {

class PastView;
class Sessions;
class WorldHost;
class Worlds;

inline constexpr PictureSpec::Defaults kWorldDefaults = {.width = 1280, .height = 720};

// The frames of a world through one camera. Each is copied when a render thread is ready to draw
// it, so it is fresh, and however many pictures wait, the strand works only for those being drawn.
class WorldFrames final : public FrameSource {
 public:
  // `worlds` and `sessions` are not used once a call's `stop` has been requested.
  WorldFrames(Worlds& worlds, Sessions& sessions, const v1::SnapshotRequest& request,
              ModelPatterns models, const PictureSpec& spec, const PictureLimits& limits);

  // For a stream, whose frames are all number 0. Its camera orbits as wall time passes. If the
  // request has `at`, each frame shows the moment that a replay from there has come to.
  void ServeStream(std::optional<double> replay_pace);

  absl::StatusOr<FrameContent> ContentOf(int frame, const std::stop_token& stop) override;

  // The first frame of each of `cameras`, all at one instant. They differ only in their cameras and
  // looks. `inspect` runs on the world's strand for each in turn, with the world that it copied.
  static absl::StatusOr<std::vector<FrameContent>> ContentsOf(
      std::span<const std::unique_ptr<WorldFrames>> cameras, const std::stop_token& stop,
      absl::FunctionRef<void(const World&, const WorldCopy&)> inspect);

 private:
  void AdvanceOrbit(int frame, const World& world);
  // From the first frame to this one, in world time.
  double SecondsTo(int frame, const World& world) const;

  // What comes before and after the copy.
  absl::Status Prepare(int frame, const std::stop_token& stop);
  void Complete(WorldCopy copy, FrameContent& content, const std::stop_token& stop);
  absl::Status LoadPast(int frame, const std::stop_token& stop);

  // These run on the world's strand.
  absl::Status CheckPast(const WorldHost& host) const;
  absl::Status StartPast(WorldHost& host);
  absl::Status AdvanceReplay(WorldHost& host);
  absl::Status SeekPast(WorldHost& host, int frame);
  absl::StatusOr<WorldCopy> Copy(WorldHost& host, int frame, FrameContent& content);

  Worlds& worlds_;
  Sessions& sessions_;
  std::string world_;
  std::string session_;
  ModelPatterns models_;  // Entities with other models are not drawn.
  PictureSpec spec_;
  WorldCamera camera_;
  size_t max_instances_;
  bool shows_navigation_;
  std::optional<NavigationOverlay> navigation_;  // Of the frame that is being copied.

  std::optional<v1::Moment> at_;
  std::shared_ptr<PastView> past_;  // Null while the frames show the present.
  uint64_t incarnation_ = 0;        // Of the world that `past_` belongs to.
  std::optional<double> replay_pace_;
  std::optional<ReplayClock> replay_;
  size_t renew_past_at_ = 0;  // How many entities a replay may gather before it starts afresh.
  double first_time_ = 0;
  bool streams_ = false;
  std::optional<double> stream_start_;  // In wall seconds.
};

}  // namespace orrery::server
