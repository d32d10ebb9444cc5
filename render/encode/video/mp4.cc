#include "render/encode/video/mp4.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>

// The boxes are those of ISO/IEC 14496-12, and avc1 and avcC those of 14496-15.

namespace orrery::render {
namespace {

constexpr uint32_t kTrackId = 1;
constexpr uint32_t kOne = 1 << 16;  // In 16.16 fixed point.
constexpr uint32_t kBoxHeaderBytes = 8;

template <int kBytes>
std::string BigEndian(uint64_t number) {
  std::string bytes(kBytes, '\0');
  for (int i = kBytes - 1; i >= 0; --i, number >>= 8) bytes[i] = static_cast<char>(number);
  return bytes;
}

constexpr auto U8 = BigEndian<1>;
constexpr auto U16 = BigEndian<2>;
constexpr auto U32 = BigEndian<4>;
constexpr auto U64 = BigEndian<8>;

std::string Zeros(size_t bytes) { return std::string(bytes, '\0'); }

template <typename... Parts>
std::string Box(const char* type, const Parts&... parts) {
  const std::string body = absl::StrCat(parts...);
  return absl::StrCat(U32(kBoxHeaderBytes + body.size()), type, body);
}

// A box that starts with a version, in the top byte, and flags.
template <typename... Parts>
std::string FullBox(const char* type, uint32_t version_and_flags, const Parts&... parts) {
  return Box(type, U32(version_and_flags), parts...);
}

// The track's clock. A frame takes about 1,000 of its units, so a rate such as 29.97 is exact.
struct TrackClock {
  explicit TrackClock(double frame_seconds)
      : per_second(std::clamp(std::round(1000 / frame_seconds), 1.0, 1e9)),
        per_frame(std::clamp(std::round(per_second * frame_seconds), 1.0, 1e6)) {}

  uint32_t per_second;
  uint64_t per_frame;
};

std::string IdentityMatrix() {
  return absl::StrCat(U32(kOne), Zeros(12), U32(kOne), Zeros(12), U32(1 << 30));
}

std::string SampleDescription(const VideoSettings& video, const ParameterSets& sets) {
  constexpr uint32_t kDotsPerInch = 72 * kOne;
  const std::string decoder =
      Box("avcC", U8(1), sets.ProfileAndLevel(), U8(0xff),     // Lengths take four bytes.
          U8(0xe1), U16(sets.sequence.size()), sets.sequence,  //
          U8(1), U16(sets.picture.size()), sets.picture,       //
          U8(0xfd), U8(0xf8), U8(0xf8), U8(0));                // 4:2:0, of 8 bits.
  // BT.709's primaries, sRGB's transfer function, BT.709's matrix and the limited range.
  const std::string color = Box("colr", "nclx", U16(1), U16(13), U16(1), U8(0));
  return FullBox("stsd", 0, U32(1),
                 Box("avc1", Zeros(6), U16(1), Zeros(16), U16(video.width), U16(video.height),
                     U32(kDotsPerInch), U32(kDotsPerInch), Zeros(4), U16(1), Zeros(32), U16(24),
                     U16(0xffff), decoder, color));
}

// The content of a moov box.
std::string Movie(const VideoSettings& video, const ParameterSets& sets, size_t frames,
                  const std::string& sample_tables) {
  constexpr uint32_t kEnabledAndInMovie = 3;
  constexpr uint32_t kInThisFile = 1;
  constexpr uint32_t kNoLanguage = 0x55c4;
  const TrackClock clock(video.frame_seconds);
  const std::string timescale = U32(clock.per_second);
  const std::string duration = U32(frames * clock.per_frame);
  const std::string no_dates = Zeros(8);

  const std::string media_information =
      Box("minf", FullBox("vmhd", 1, Zeros(8)),
          Box("dinf", FullBox("dref", 0, U32(1), FullBox("url ", kInThisFile))),
          Box("stbl", SampleDescription(video, sets), sample_tables));
  const std::string media =
      Box("mdia", FullBox("mdhd", 0, no_dates, timescale, duration, U16(kNoLanguage), Zeros(2)),
          FullBox("hdlr", 0, Zeros(4), "vide", Zeros(12), "Orrery", Zeros(1)), media_information);
  const std::string track_header =
      FullBox("tkhd", kEnabledAndInMovie, no_dates, U32(kTrackId), Zeros(4), duration, Zeros(16),
              IdentityMatrix(), U32(video.width * kOne), U32(video.height * kOne));
  const std::string movie_header =
      FullBox("mvhd", 0, no_dates, timescale, duration, U32(kOne), U16(0x100), Zeros(10),
              IdentityMatrix(), Zeros(24), U32(kTrackId + 1));
  return movie_header + Box("trak", track_header, media);
}

std::string InitializationSegment(const VideoSettings& video, const ParameterSets& sets) {
  const std::string no_samples =
      absl::StrCat(FullBox("stts", 0, U32(0)), FullBox("stsc", 0, U32(0)),
                   FullBox("stsz", 0, U32(0), U32(0)), FullBox("stco", 0, U32(0)));
  const std::string defaults = FullBox("trex", 0, U32(kTrackId), U32(1),
                                       U32(TrackClock(video.frame_seconds).per_frame), Zeros(8));
  return Box("ftyp", "iso5", U32(0), "iso5", "iso6", "avc1", "mp41") +
         Box("moov", Movie(video, sets, 0, no_samples), Box("mvex", defaults));
}

// Lengths replace the start codes. The parameter sets that the file's header has are left out.
std::string SampleOf(std::string_view access_unit, const ParameterSets& sets) {
  std::string sample;
  for (const std::string_view unit : NalUnitsOf(access_unit)) {
    if (unit != sets.sequence && unit != sets.picture) sample.append(U32(unit.size())).append(unit);
  }
  return sample;
}

std::string CountedList(const std::vector<uint32_t>& numbers) {
  std::string list = U32(numbers.size());
  for (const uint32_t number : numbers) list += U32(number);
  return list;
}

}  // namespace

void Mp4File::Add(std::string_view access_unit, bool key_frame) {
  if (sample_sizes_.empty()) parameter_sets_ = ParameterSets::Of(access_unit);
  const std::string sample = SampleOf(access_unit, parameter_sets_);
  samples_ += sample;
  sample_sizes_.push_back(sample.size());
  if (key_frame) key_frames_.push_back(sample_sizes_.size());
}

std::string Mp4File::Finish() const {
  const auto header = [&](uint32_t data_offset) {
    return Box("ftyp", "isom", U32(0), "isom", "iso2", "avc1", "mp41") +
           Box("moov",
               Movie(settings_, parameter_sets_, sample_sizes_.size(), SampleTables(data_offset)));
  };
  return absl::StrCat(header(header(0).size() + kBoxHeaderBytes),
                      U32(kBoxHeaderBytes + samples_.size()), "mdat", samples_);
}

// All samples are one chunk.
std::string Mp4File::SampleTables(uint32_t data_offset) const {
  const std::string frames = U32(sample_sizes_.size());
  return absl::StrCat(
      FullBox("stts", 0, U32(1), frames, U32(TrackClock(settings_.frame_seconds).per_frame)),
      FullBox("stss", 0, CountedList(key_frames_)),
      FullBox("stsc", 0, U32(1), U32(1), frames, U32(1)),
      FullBox("stsz", 0, U32(0), CountedList(sample_sizes_)),
      FullBox("stco", 0, U32(1), U32(data_offset)));
}

std::string Mp4Fragments::Next(std::string_view access_unit, bool key_frame, int periods) {
  constexpr uint32_t kOffsetsFromFragment = 0x020000;
  constexpr uint32_t kVersion1 = 1 << 24;
  constexpr uint32_t kWithOffsetDurationSizeAndFlags = 0x000701;
  constexpr uint32_t kSyncSample = 0x02000000;
  constexpr uint32_t kDependentSample = 0x01010000;

  std::string initialization;
  if (fragments_++ == 0) {
    parameter_sets_ = ParameterSets::Of(access_unit);
    initialization = InitializationSegment(settings_, parameter_sets_);
  }
  const TrackClock clock(settings_.frame_seconds);
  const std::string sample = SampleOf(access_unit, parameter_sets_);
  const std::string start = U64(periods_ * clock.per_frame);
  periods_ += periods;
  const auto header = [&](uint32_t data_offset) {
    return Box("moof", FullBox("mfhd", 0, U32(fragments_)),
               Box("traf", FullBox("tfhd", kOffsetsFromFragment, U32(kTrackId)),
                   FullBox("tfdt", kVersion1, start),
                   FullBox("trun", kWithOffsetDurationSizeAndFlags, U32(1), U32(data_offset),
                           U32(periods * clock.per_frame), U32(sample.size()),
                           U32(key_frame ? kSyncSample : kDependentSample))));
  };
  return absl::StrCat(initialization, header(header(0).size() + kBoxHeaderBytes),
                      Box("mdat", sample));
}

}  // namespace orrery::render
