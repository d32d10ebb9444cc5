#include "server/workers/worker_panorama_cache.h"

#include <cstring>
#include <utility>

#include "assets/compiled/compiled.h"
#include "render/panorama/studio.h"
#include "server/workers/draw_messages.h"
#include "sim/base/error.h"

namespace orrery::server {

absl::StatusOr<PanoramaRef> WorkerPanoramaCache::Get(const std::string& hash, Fetch fetch) {
  if (hash.empty()) return PanoramaRef();
  if (hash == render::kStudioName) return render::StudioPanorama();
  if (PanoramaRef known = cache_.Find(hash)) return known;

  ORRERY_ASSIGN_OR_RETURN(const std::string bytes, fetch());
  render::Panorama panorama;
  panorama.texels.resize(render::Panorama::kWidth * render::Panorama::kHeight);
  if (bytes.size() != panorama.bytes().size() || assets::ContentHash(bytes) != hash) {
    return BadDrawing("its panorama has another size or hash");
  }
  std::memcpy(panorama.texels.data(), bytes.data(), bytes.size());
  return cache_.Add(hash, std::move(panorama));
}

}  // namespace orrery::server
