#pragma once

#include <memory>
#include <span>
#include <stop_token>
#include <vector>

#include "render/frame/draw_list.h"
#include "sim/world/observer.h"

namespace orrery::nav {
class NavMesh;
}  // namespace orrery::nav

namespace orrery::server {

// The lines that show a world's navigation mesh, and what is left of its agents' paths.
class NavigationOverlay {
 public:
  // On the world's strand. It copies the paths of the agents among `slots`.
  NavigationOverlay(std::shared_ptr<const nav::NavMesh> mesh, const Observer& observer,
                    std::span<const Slot> slots);

  // On any thread. It builds the tiles round `focus` that are missing, which may take seconds.
  std::vector<render::WorldLine> Lines(const glm::dvec3& focus, const std::stop_token& stop) const;

 private:
  std::shared_ptr<const nav::NavMesh> mesh_;
  double time_;
  std::vector<Placement> placements_;
};

}  // namespace orrery::server
