#include "server/demo/builtin_models.h"

#include <utility>

#include "assets/lod/lod.h"
#include "server/demo/primitives.h"
#include "server/demo/scenery.h"
#include "server/demo/valley.h"
#include "server/demo/walker.h"
#include "server/demo/windmill.h"
#include "sim/base/check.h"
#include "sim/model/compile/compile.h"

namespace orrery::server {
namespace {

BuiltinModel Compiled(std::string name, Asset asset) {
  auto model = CompileModel(std::move(asset));
  ORRERY_CHECK(model.ok());
  return {std::move(name), *std::move(model)};
}

Asset WithLevels(Asset asset) {
  assets::AddLevelsOfDetail(asset);
  return asset;
}

}  // namespace

const std::vector<BuiltinModel>& BuiltinModels() {
  static const std::vector<BuiltinModel> models = {
      Compiled("box", MakeBox()),
      Compiled("plane", MakePlane()),
      Compiled("sphere", WithLevels(MakeSphere())),
      Compiled("cylinder", WithLevels(MakeCylinder())),
      Compiled("cone", WithLevels(MakeCone())),
      Compiled("capsule", WithLevels(MakeCapsule())),
      Compiled("torus", WithLevels(MakeTorus())),
      // Simplifying flat land would keep its shape and lose its colours.
      Compiled("ground", MakeGround()),
      Compiled("valley", MakeValley()),
      Compiled("oak", WithLevels(MakeOak())),
      Compiled("pine", WithLevels(MakePine())),
      Compiled("poplar", WithLevels(MakePoplar())),
      Compiled("rock", WithLevels(MakeRock())),
      Compiled("house", MakeHouse()),
      Compiled("bridge", MakeBridge()),
      Compiled("walker", MakeWalker()),
      Compiled("windmill-foundation", MakeWindmillFoundation()),
      Compiled("windmill-tower", MakeWindmillTower()),
      Compiled("windmill-blades", MakeWindmillBlades()),
  };
  return models;
}

}  // namespace orrery::server
