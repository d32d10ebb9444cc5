#pragma once

#include <string>
#include <vector>

#include "assets/import/assimp/collada_sources.h"

namespace orrery::assets::assimp {

// Assimp joins all keys with straight lines. This gives each <sampler> with Bezier, Hermite or step
// keys as many plain ones as it takes to follow them.
void SampleCurves(xml::XMLDocument& document, ColladaSources& sources,
                  std::vector<std::string>& warnings);

}  // namespace orrery::assets::assimp
