#include "render/panorama/matte_fit.h"

#include <cmath>
#include <numbers>

namespace orrery::render {

MatteFit HarmonicsAt(const glm::vec3& normal) {
  const float x = normal.x;
  const float y = normal.y;
  const float z = normal.z;
  return {1, x, y, z, x * y, y * z, z * x, x * x - z * z, 3 * y * y - 1};
}

// The terms are orthogonal over the sphere, so each factor is a projection by itself.
MatteFit FitMatteLight(const Panorama& panorama) {
  constexpr int kSamples = 4096;
  const float golden_angle = std::numbers::pi_v<float> * (3 - std::sqrt(5.0F));
  MatteFit fit{};
  MatteFit norms{};
  for (int sample = 0; sample < kSamples; ++sample) {
    const float y = 1 - (2 * static_cast<float>(sample) + 1) / kSamples;
    const float radius = std::sqrt(1 - y * y);
    const float angle = golden_angle * static_cast<float>(sample);
    const glm::vec3 normal(radius * std::cos(angle), y, radius * std::sin(angle));
    const float light = panorama.Towards(normal, Panorama::kLevels - 1).g;
    const MatteFit terms = HarmonicsAt(normal);
    for (size_t i = 0; i < terms.size(); ++i) {
      fit[i] += terms[i] * light;
      norms[i] += terms[i] * terms[i];
    }
  }
  for (size_t i = 0; i < fit.size(); ++i) fit[i] /= norms[i];
  return fit;
}

}  // namespace orrery::render
