#include "assets/import/fbx/keys.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace orrery::assets::fbx {
namespace {

using Key = Curve::Key;
using Shape = Curve::Shape;

// The bits of KeyAttrFlags.
constexpr uint32_t kConstant = 0x2;
constexpr uint32_t kCubic = 0x8;
constexpr uint32_t kConstantNext = 0x100;
constexpr uint32_t kTcbSlopes = 0x200;
constexpr uint32_t kStatedSlopes = 0x400;
constexpr uint32_t kFlatBesideEqual = 0x1000;
constexpr uint32_t kNoOvershoot = 0x4000;
constexpr uint32_t kWeightedOut = 0x100'0000;
constexpr uint32_t kWeightedNextIn = 0x200'0000;

// How the slopes at a key are found, if the file leaves that to its reader.
struct Tangent {
  uint32_t flags = kStatedSlopes;
  double tension = 0;
  double continuity = 0;
  double bias = 0;
};

struct Slopes {
  double in = 0;
  double out = 0;
};

Slopes SlopesAt(const std::vector<Key>& keys, size_t index, const Tangent& tangent) {
  const auto secant = [](const Key& a, const Key& b) {
    return b.time > a.time ? (b.value - a.value) / (b.time - a.time) : 0;
  };
  const Key& key = keys[index];
  const Key& previous = index > 0 ? keys[index - 1] : key;
  const Key& next = index + 1 < keys.size() ? keys[index + 1] : key;
  const double before = secant(previous, key);
  const double after = secant(key, next);

  if (tangent.flags & kTcbSlopes) {
    const double share = (1 - tangent.tension) / (&previous == &key || &next == &key ? 1 : 2);
    const double back = share * (1 + tangent.bias) * before;
    const double ahead = share * (1 - tangent.bias) * after;
    const double kink = tangent.continuity * (back - ahead);
    return {back + ahead - kink, back + ahead + kink};
  }
  double slope = secant(previous, next);
  const bool beside_equal = (&previous != &key && before == 0) || (&next != &key && after == 0);
  if ((tangent.flags & kFlatBesideEqual) && beside_equal) slope = 0;
  if (tangent.flags & kNoOvershoot) {
    const double limit = before * after > 0 ? 3 * std::min(std::abs(before), std::abs(after)) : 0;
    slope = std::clamp(slope, -limit, limit);
  }
  return {slope, slope};
}

Curve::Extension ReadExtension(const Record& record) {
  const std::string_view type = record["Type"].Text();
  const Curve::Beyond mode = type == "R"   ? Curve::Beyond::kRepeat
                             : type == "A" ? Curve::Beyond::kRepeatRelative
                             : type == "M" ? Curve::Beyond::kMirror
                             : type == "K" ? Curve::Beyond::kKeepSlope
                                           : Curve::Beyond::kConstant;
  return {mode, record["Repetition"].Number(0, -1)};
}

Curve Finish(std::vector<Key> keys, const std::vector<Tangent>& tangents, const Record& record) {
  for (size_t i = 0; i < keys.size(); ++i) {
    if (keys[i].shape != Shape::kCubic || (tangents[i].flags & kStatedSlopes)) continue;
    keys[i].out.slope = SlopesAt(keys, i, tangents[i]).out;
    if (i + 1 == keys.size()) continue;
    const Tangent& next = tangents[i + 1];
    if (keys[i + 1].shape == Shape::kCubic && (next.flags & kStatedSlopes)) {
      keys[i].next_in.slope = keys[i + 1].out.slope;
    } else {
      keys[i].next_in.slope =
          SlopesAt(keys, i + 1, keys[i + 1].shape == Shape::kCubic ? next : tangents[i]).in;
    }
  }
  std::erase_if(keys, [](const Key& key) { return !std::isfinite(key.time + key.value); });
  for (Key& key : keys) {
    for (Curve::Handle* handle : {&key.out, &key.next_in}) {
      if (key.shape != Shape::kCubic || !std::isfinite(handle->slope + handle->reach)) *handle = {};
    }
  }
  std::ranges::stable_sort(keys, {}, &Key::time);
  return {std::move(keys), ReadExtension(record["Pre-Extrapolation"]),
          ReadExtension(record["Post-Extrapolation"])};
}

uint32_t Bits(double number) {
  return std::abs(number) < 0x1p32 ? static_cast<uint32_t>(static_cast<int64_t>(number)) : 0;
}

// Four for each kind of key: two slopes, two 16-bit weights in one float, and a speed. Newer text
// files print the floats' bits as integers.
std::vector<float> AttributeData(const Record& record, const Document& document) {
  const bool as_bits = !document.binary && document.version >= 7200;
  std::vector<float> data;
  for (const double number : record["KeyAttrDataFloat"].Numbers()) {
    data.push_back(as_bits && number == std::floor(number) ? std::bit_cast<float>(Bits(number))
                                                           : static_cast<float>(number));
  }
  return data;
}

void SetAttributes(uint32_t flags, const float* data, Key& key, Tangent& tangent) {
  if (flags & kConstant) key.shape = flags & kConstantNext ? Shape::kJump : Shape::kHold;
  if (!(flags & kCubic)) return;
  key.shape = Shape::kCubic;
  key.out.slope = data[0];
  key.next_in.slope = data[1];
  tangent = {flags, data[0], data[1], data[2]};
  const auto weights = std::bit_cast<uint32_t>(data[2]);
  if (flags & kWeightedOut) key.out.reach = (weights & 0xFFFF) / 9999.0;
  if (flags & kWeightedNextIn) key.next_in.reach = (weights >> 16) / 9999.0;
}

// After a time and a value: L; C and s or n; or U, a letter for the slopes with its numbers, and a
// letter for the weights with its numbers. Returns the index of the next key.
size_t ReadKeyLetters(const Record& list, size_t index, Key& key, Tangent& tangent) {
  const std::string_view shape = list.Text(index++);
  if (shape == "C") key.shape = list.Text(index) == "n" ? Shape::kJump : Shape::kHold;
  if (shape == "U") {
    key.shape = Shape::kCubic;
    const std::string_view slopes = list.Text(index++);
    if (slopes == "s" || slopes == "b") {
      key.out.slope = list.Number(index++);
      key.next_in.slope = list.Number(index++);
    } else if (slopes == "t") {
      tangent = {kTcbSlopes, list.Number(index), list.Number(index + 1), list.Number(index + 2)};
    } else {
      // Version 6 has no flags for automatic slopes. The tools of its time ease in and out.
      tangent.flags = kNoOvershoot;
    }
    const std::string_view weights = list.Text(index);
    if (weights == "a" || weights == "r") key.out.reach = list.Number(++index);
    if (weights == "a" || weights == "l") key.next_in.reach = list.Number(++index);
  }
  // The next key starts at the two numbers before the next capital letter.
  for (; index + 2 < list.values.size(); ++index) {
    const std::string_view letter = list.Text(index + 2);
    if (!letter.empty() && absl::ascii_isupper(letter.front())) return index;
  }
  return list.values.size();
}

}  // namespace

double TicksPerSecond(const Document& document) {
  constexpr double kOldDefinition = 127;
  const Record& header = document.root["FBXHeaderExtension"];
  const Record& definition = header["OtherFlags"]["TCDefinition"];
  const bool stated = definition && header["FBXHeaderVersion"].Number() >= 1004;
  const bool is_new = stated ? definition.Number() != kOldDefinition : document.version >= 8000;
  return is_new ? 141'120'000 : 46'186'158'000;
}

Curve ReadCurve(const Record& record, const Document& document) {
  const std::vector<double> times = record["KeyTime"].Numbers();
  const std::vector<double> values = record["KeyValueFloat"].Numbers();
  const double ticks_per_second = TicksPerSecond(document);
  std::vector<Key> keys(std::min(times.size(), values.size()));
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = {times[i] / ticks_per_second, values[i]};

  // Each set of attributes serves a run of keys.
  const std::vector<double> flags = record["KeyAttrFlags"].Numbers();
  const std::vector<double> runs = record["KeyAttrRefCount"].Numbers();
  const std::vector<float> data = AttributeData(record, document);
  std::vector<Tangent> tangents(keys.size());
  size_t key = 0;
  for (size_t set = 0; set < std::min({flags.size(), runs.size(), data.size() / 4}); ++set) {
    for (const size_t end = std::min(key + Bits(runs[set]), keys.size()); key < end; ++key) {
      SetAttributes(Bits(flags[set]), &data[4 * set], keys[key], tangents[key]);
    }
  }
  return Finish(std::move(keys), tangents, record);
}

Curve ReadChannel(const Record& record, const Document& document) {
  const Record& list = record["Key"];
  const double ticks_per_second = TicksPerSecond(document);
  std::vector<Key> keys;
  std::vector<Tangent> tangents;
  for (size_t index = 0; index + 1 < list.values.size();) {
    keys.push_back({list.Number(index) / ticks_per_second, list.Number(index + 1)});
    index = ReadKeyLetters(list, index + 2, keys.back(), tangents.emplace_back());
  }
  return Finish(std::move(keys), tangents, record);
}

}  // namespace orrery::assets::fbx
