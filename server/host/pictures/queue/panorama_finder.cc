#include "server/host/pictures/queue/panorama_finder.h"

#include <absl/strings/str_format.h>

#include "render/panorama/studio.h"
#include "server/host/environments/environment_library.h"
#include "sim/base/error.h"

namespace orrery::server {

absl::Status PanoramaFinder::Complete(FrameContent& content, const EnvironmentLibrary& library) {
  if (content.environment.empty()) return absl::OkStatus();
  if (content.environment != name_) {
    absl::StatusOr<PanoramaRef> found = library.Find(content.environment);
    if (absl::IsNotFound(found.status()) && content.environment_is_worlds) {
      warning_ =
          absl::StrFormat("the world's environment %s does not exist, so the studio lights it",
                          Quoted(content.environment));
      found = render::StudioPanorama();
    }
    ORRERY_RETURN_IF_ERROR(Within("lighting.environment", found.status()));
    panorama_ = *found;
    name_ = content.environment;
  }
  content.list.panorama = panorama_;
  return absl::OkStatus();
}

}  // namespace orrery::server
