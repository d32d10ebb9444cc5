#pragma once

#include <optional>
#include <string>

#include "server/host/pictures/scene.h"
#include "server/host/pictures/shot.h"
#include "server/host/pictures/world_copy.h"

namespace orrery::server {

class Sessions;
class WorldHost;
class Worlds;
struct VisibleSet;

inline constexpr Shot::Defaults kWorldDefaults = {.width = 1280, .height = 720};

// A world through one camera. Each scene is copied when a render thread is ready to draw it, so it
// is fresh, and however many pictures wait, the strand works only for those being drawn.
class WorldScenes final : public SceneSource {
 public:
  // `worlds` and `sessions` are not used once a call's `stop` has been requested.
  WorldScenes(Worlds& worlds, Sessions& sessions, const v1::SnapshotRequest& request,
              const Shot& shot, const PictureLimits& limits);

  absl::StatusOr<Scene> SceneOf(int frame, const std::stop_token& stop) override;

 private:
  // These run on the world's strand.
  absl::StatusOr<WorldCopy> Copy(WorldHost& host, int frame, Scene& scene);
  absl::StatusOr<Aim> TakeAim(const Observer& observer, const std::optional<VisibleSet>& visible);
  render::Environment EnvironmentOf(const World& world) const;

  Worlds& worlds_;
  Sessions& sessions_;
  std::string world_;
  std::string session_;
  std::string follow_;
  Shot shot_;
  size_t max_instances_;

  double first_time_ = 0;
  // Measured from whatever the camera goes with. It is kept from frame to frame, so that the camera
  // does not tremble as things move, until the number of entities changes a good deal.
  std::optional<Aim> aim_;
  size_t entities_aimed_at_ = 0;
};

}  // namespace orrery::server
