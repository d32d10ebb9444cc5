#include "sim/history/sample_codec.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace orrery {
namespace {

static_assert(std::endian::native == std::endian::little);

// What a sample holds. The last three are fades of its glide that the one before did not have.
enum SampleFlag : uint8_t {
  kHasPosition = 1 << 0,
  kHasRotation = 1 << 1,
  kHasScale = 1 << 2,
  kIsGliding = 1 << 3,
  kArrives = 1 << 4,
  kHasPositionFade = 1 << 5,
  kHasRotationFade = 1 << 6,
  kHasScaleFade = 1 << 7,
};

template <size_t count>
using Doubles = std::array<double, count>;

Doubles<3> DoublesOf(const glm::dvec3& vector) { return {vector.x, vector.y, vector.z}; }

// Unlike ==, it tells 0 from -0.
template <typename Value>
bool HaveSameBits(const Value& a, const Value& b) {
  using Words = std::array<uint64_t, sizeof(Value) / sizeof(uint64_t)>;
  return std::bit_cast<Words>(a) == std::bit_cast<Words>(b);
}

// The predictions that need arithmetic are not inlined, so that the encoder and the decoder round
// them alike.

[[gnu::noinline]] double PredictW(const glm::dquat& rotation, double sign) {
  const double square =
      1 - rotation.x * rotation.x - rotation.y * rotation.y - rotation.z * rotation.z;
  return std::copysign(std::sqrt(std::max(square, 0.0)), sign);
}

// A new glide starts where the one before had come to.
[[gnu::noinline]] glm::dvec3 PredictFrom(const glm::dvec3& from, const glm::dvec3& to,
                                         double progress) {
  return progress < 1 ? from + (to - from) * progress : to;
}

[[gnu::noinline]] glm::dquat PredictFrom(const glm::dquat& from, const glm::dquat& to,
                                         double progress) {
  return progress < 1 ? glm::normalize(glm::slerp(from, to, progress)) : to;
}

// A group of numbers is a nibble for the length of each one's difference, and then those bytes.
class SampleWriter {
 public:
  explicit SampleWriter(uint8_t* out) : out_(out) {}

  uint8_t* end() const { return out_; }

  void Varint(uint64_t number) {
    for (; number >= 0x80; number >>= 7) *out_++ = static_cast<uint8_t>(number | 0x80);
    *out_++ = static_cast<uint8_t>(number);
  }

  template <size_t count>
  void Group(const Doubles<count>& values, const Doubles<count>& predicted) {
    constexpr size_t kLengthBytes = (count + 1) / 2;
    uint8_t* next = out_ + kLengthBytes;
    uint32_t lengths = 0;
    for (size_t i = 0; i < count; ++i) {
      const uint64_t difference =
          std::bit_cast<uint64_t>(values[i]) ^ std::bit_cast<uint64_t>(predicted[i]);
      const uint32_t length = (64 + 7 - std::countl_zero(difference)) / 8;
      std::memcpy(next, &difference, sizeof difference);
      next += length;
      lengths |= length << (4 * i);
    }
    std::memcpy(out_, &lengths, kLengthBytes);
    out_ = next;
  }

  void Value(const glm::dvec3& value, const glm::dvec3& predicted) {
    Group(DoublesOf(value), DoublesOf(predicted));
  }

  // The length of a unit quaternion gives its last number nearly free.
  void Value(const glm::dquat& value, const glm::dquat& predicted) {
    Group<4>({value.x, value.y, value.z, value.w},
             {predicted.x, predicted.y, predicted.z, PredictW(value, predicted.w)});
  }

 private:
  uint8_t* out_;
};

class SampleReader {
 public:
  explicit SampleReader(const uint8_t* in) : in_(in) {}

  const uint8_t* end() const { return in_; }

  uint64_t Varint() {
    uint64_t number = 0;
    for (int shift = 0;; shift += 7) {
      number |= uint64_t{*in_ & 0x7FU} << shift;
      if (*in_++ < 0x80) return number;
    }
  }

  template <size_t count>
  Doubles<count> Group(Doubles<count> predicted) {
    constexpr size_t kLengthBytes = (count + 1) / 2;
    uint32_t lengths = 0;
    std::memcpy(&lengths, in_, kLengthBytes);
    in_ += kLengthBytes;
    for (size_t i = 0; i < count; ++i) {
      const uint32_t length = lengths >> (4 * i) & 0xF;
      if (length == 0) continue;
      in_ += length;
      uint64_t word = 0;
      std::memcpy(&word, in_ - sizeof word, sizeof word);
      predicted[i] = Xor(predicted[i], std::bit_cast<double>(word >> (64 - 8 * length)));
    }
    return predicted;
  }

  glm::dvec3 Value(const glm::dvec3& predicted) {
    const auto [x, y, z] = Group(DoublesOf(predicted));
    return {x, y, z};
  }

  glm::dquat Value(const glm::dquat& predicted) {
    const auto [x, y, z, w_difference] = Group<4>({predicted.x, predicted.y, predicted.z, 0});
    glm::dquat value(0, x, y, z);
    value.w = Xor(w_difference, PredictW(value, predicted.w));
    return value;
  }

 private:
  static double Xor(double a, double b) {
    return std::bit_cast<double>(std::bit_cast<uint64_t>(a) ^ std::bit_cast<uint64_t>(b));
  }

  const uint8_t* in_;
};

// Calls visit(SampleFlag value, SampleFlag fade, Transform member, Glide member) for each of a
// transform's position, rotation and scale.
template <typename Visit>
void ForEachChannel(Visit visit) {
  visit(kHasPosition, kHasPositionFade, &Transform::position, &Glide::position);
  visit(kHasRotation, kHasRotationFade, &Transform::rotation, &Glide::rotation);
  visit(kHasScale, kHasScaleFade, &Transform::scale, &Glide::scale);
}

// Makes the state's glide the one that the next sample's is compared with.
Glide& GlideToFollow(SampleState& state) {
  Glide& glide = state.glide.Edit();
  if (!state.gliding) glide = {.from = state.transform};
  return glide;
}

// Returns the flags for what it wrote.
unsigned WriteGlide(const Glide& glide, double tick_hz, SampleState& state, SampleWriter& writer) {
  unsigned flags = glide.arrives ? kIsGliding | kArrives : kIsGliding;
  Glide& last = GlideToFollow(state);
  ForEachChannel([&](SampleFlag /*value_flag*/, SampleFlag flag, auto channel, auto fade_member) {
    const Fade& fade = glide.*fade_member;
    if (HaveSameBits(fade, last.*fade_member) &&
        HaveSameBits(glide.from.*channel, last.from.*channel)) {
      return;
    }
    flags |= flag;
    const int64_t tick = std::llround(fade.start_time * tick_hz);
    writer.Varint(static_cast<uint64_t>(tick - state.fade_tick));
    writer.Group<2>({fade.start_time, fade.seconds},
                    {static_cast<double>(tick) / tick_hz, state.fade_seconds});
    writer.Value(glide.from.*channel, PredictFrom(last.from.*channel, state.transform.*channel,
                                                  (last.*fade_member).ProgressAt(fade.start_time)));
    state.fade_tick = tick;
    state.fade_seconds = fade.seconds;
  });
  last = glide;
  return flags;
}

void ReadGlide(unsigned flags, double tick_hz, SampleState& state, SampleReader& reader) {
  Glide& glide = GlideToFollow(state);
  glide.arrives = (flags & kArrives) != 0;
  ForEachChannel([&](SampleFlag /*value_flag*/, SampleFlag flag, auto channel, auto fade_member) {
    if ((flags & flag) == 0) return;
    state.fade_tick += static_cast<int64_t>(reader.Varint());
    const auto [start_time, seconds] =
        reader.Group<2>({static_cast<double>(state.fade_tick) / tick_hz, state.fade_seconds});
    glide.from.*channel = reader.Value(PredictFrom(glide.from.*channel, state.transform.*channel,
                                                   (glide.*fade_member).ProgressAt(start_time)));
    glide.*fade_member = {start_time, seconds};
    state.fade_seconds = seconds;
  });
}

}  // namespace

Placement SampleState::ToPlacement() const {
  Placement placement{.transform = transform};
  if (gliding) placement.glide.Edit() = *glide;
  return placement;
}

uint8_t* EncodeSample(uint64_t until, const Placement& placement, double tick_hz,
                      SampleState& state, uint8_t* out) {
  SampleWriter writer(out + 1);
  writer.Varint(until - state.until);
  state.until = until;
  unsigned flags = placement.glide ? WriteGlide(*placement.glide, tick_hz, state, writer) : 0;
  state.gliding = static_cast<bool>(placement.glide);
  ForEachChannel([&](SampleFlag flag, SampleFlag /*fade_flag*/, auto channel, auto /*fade*/) {
    const auto& value = placement.transform.*channel;
    if (HaveSameBits(value, state.transform.*channel)) return;
    flags |= flag;
    writer.Value(value, state.transform.*channel);
    state.transform.*channel = value;
  });
  *out = static_cast<uint8_t>(flags);
  return writer.end();
}

const uint8_t* DecodeSample(const uint8_t* in, double tick_hz, SampleState& state) {
  const unsigned flags = *in;
  SampleReader reader(in + 1);
  state.until += reader.Varint();
  if ((flags & kIsGliding) != 0) ReadGlide(flags, tick_hz, state, reader);
  state.gliding = (flags & kIsGliding) != 0;
  ForEachChannel([&](SampleFlag flag, SampleFlag /*fade_flag*/, auto channel, auto /*fade*/) {
    if ((flags & flag) != 0) state.transform.*channel = reader.Value(state.transform.*channel);
  });
  return reader.end();
}

}  // namespace orrery
