#include "tests/arm_files/arm_files.h"

#include "assets/export/glb.h"
#include "sim/model/compile/compile.h"

namespace orrery {

std::string GlbOf(Asset asset) {
  return assets::ExportGlb(*CompileModel(std::move(asset)).value()).value();
}

std::string ReachGlb() {
  Asset arm = ArmAsset();
  arm.nodes.pop_back();
  return GlbOf({.nodes = arm.nodes,
                .clips = {{.name = "reach", .tracks = {TurnTrack(kElbow, {0, 0, 1}, {0, -90})}}}});
}

}  // namespace orrery
