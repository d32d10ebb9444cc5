#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/status/status.h>

#include <array>
#include <cstdint>

#include "render/gl/object.h"
#include "render/gl/variant.h"

namespace orrery::render {

// The sky's grid.
inline constexpr int kSkyColumns = 12;
inline constexpr int kSkyRows = 32;

// The samples of a pixel that Effect::kResolve averages.
inline constexpr int kResolvedSamples = 4;

// Programs that draw no model.
enum class Effect : uint8_t {
  kSky,
  kBackdrop,
  kFloor,
  kBlob,
  kMultisampledBlob,
  kStroke,
  kText,
  kQueryBox,
  kResolve,
};

// Compiles each program when it is first used.
class Programs {
 public:
  absl::Status Use(const Variant& variant);
  absl::Status Use(Effect effect);

 private:
  absl::flat_hash_map<std::array<uint8_t, sizeof(Variant)>, Object> variants_;
  absl::flat_hash_map<Effect, Object> effects_;
};

}  // namespace orrery::render
