// Reads the atlas that render/panorama/panorama.h lays out.

#if PANORAMA
layout(binding = 16) uniform sampler2D panorama;

const float kLastLevel = 6.0;

// From the scene's axes to the panorama's. `turn` is the scene's panorama_turn.
vec3 Turned(vec3 direction, vec2 turn) {
  direction.xz = direction.xz * turn.x + direction.zx * vec2(-turn.y, turn.y);
  return direction;
}

// A direction's place in a tile, from 0 to 1.
vec2 PanoramaPlace(vec3 direction, vec2 turn) {
  vec2 level = Turned(direction, turn).xz;
  float shrink = 1.0 / (abs(level.x) + abs(level.y) + abs(direction.y) + 1e-9);
  float fold = max(-direction.y, 0.0);
  return (level + mix(vec2(fold), vec2(-fold), lessThan(level, vec2(0.0)))) * (0.5 * shrink) + 0.5;
}

// `level` is a whole number.
vec3 PanoramaLevel(vec2 place, float level) {
  float side = level < 1.5 ? 512.0 - 384.0 * level : max(128.0 - 32.0 * level, 32.0);
  vec2 corner = level < 0.5 ? vec2(0.0)
                            : vec2(512.0, 256.0 - 2.0 * side + 32.0 * max(level - 3.0, 0.0));
  return textureLod(panorama, (corner + 0.5 + place * (side - 1.0)) / vec2(640.0, 512.0), 0.0).rgb;
}
#endif
