#include "render/panorama/matte_fit.h"

#include <array>
#include <cmath>
#include <numbers>

namespace orrery::render {

namespace {

constexpr size_t kHarmonics = 9;

// The harmonics 1, x, y, z, xy, yz, zx, x^2 - z^2 and 3y^2 - 1, as quadratic forms.
std::array<glm::mat4, kHarmonics> Harmonics() {
  enum Axis { kX, kY, kZ, kOne };
  const auto term = [](Axis row, Axis column) {
    glm::mat4 form(0);
    form[column][row] = 1;
    return form;
  };
  return {term(kOne, kOne),
          term(kX, kOne),
          term(kY, kOne),
          term(kZ, kOne),
          term(kX, kY),
          term(kY, kZ),
          term(kX, kZ),
          term(kX, kX) - term(kZ, kZ),
          3.0F * term(kY, kY) - term(kOne, kOne)};
}

}  // namespace

// The harmonics are orthogonal over the sphere, so each factor is a projection by itself.
glm::mat4 FitMatteLight(const Panorama& panorama) {
  constexpr int kSamples = 4096;
  const float golden_angle = std::numbers::pi_v<float> * (3 - std::sqrt(5.0F));
  const std::array harmonics = Harmonics();
  std::array<float, kHarmonics> factors{};
  std::array<float, kHarmonics> norms{};
  for (int sample = 0; sample < kSamples; ++sample) {
    const float y = 1 - (2 * static_cast<float>(sample) + 1) / kSamples;
    const float radius = std::sqrt(1 - y * y);
    const float angle = golden_angle * static_cast<float>(sample);
    const glm::vec3 normal(radius * std::cos(angle), y, radius * std::sin(angle));
    const float light = panorama.Towards(normal, Panorama::kLevels - 1).g;
    const glm::vec4 n(normal, 1);
    for (size_t i = 0; i < kHarmonics; ++i) {
      const float value = glm::dot(n, harmonics[i] * n);
      factors[i] += value * light;
      norms[i] += value * value;
    }
  }
  glm::mat4 fit(0);
  for (size_t i = 0; i < kHarmonics; ++i) fit += harmonics[i] * (factors[i] / norms[i]);
  return fit;
}

}  // namespace orrery::render
