// Khronos's PBR Neutral tone mapping. Colours stay as authored up to a knee, and brighter ones ease
// towards white, keeping their hue.

vec3 EaseHighlights(vec3 color, float knee) {
  float peak = max(max(color.r, color.g), max(color.b, knee));
  float eased = 1.0 - (1.0 - knee) * (1.0 - knee) / (peak + 1.0 - 2.0 * knee);
  float excess = 0.15 * (peak - eased);
  return (color * (eased / peak) + eased * excess) / (1.0 + excess);
}

// It first takes away the 4% of white that every non-metal reflects.
vec3 NeutralToneMap(vec3 color) {
  float least = min(min(color.r, color.g), min(color.b, 0.08));
  return EaseHighlights(color - (least - 6.25 * least * least), 0.76);
}

// For matte shading, which adds no such white.
vec3 ToneMap(vec3 color) { return EaseHighlights(color, 0.7); }

// Undoes NeutralToneMap. No channel comes out above 1, or a white background would shine through
// tinted glass.
vec3 BeforeToneMap(vec3 color) {
  float shown = max(max(color.r, color.g), max(color.b, 0.76));
  float eased = min(shown, 0.88);
  float peak = 0.0576 / (1.0 - eased) + 0.52;
  float excess = 0.15 * (peak - eased);
  color = max(color * ((1.0 + excess) / shown) - excess, 0.0) * peak;
  float least = clamp(min(min(color.r, color.g), color.b), 0.0, 0.04);
  return color + (0.4 * sqrt(least) - least);
}
