#include "sim/anim/events.h"

#include <cmath>

#include "sim/math/time.h"

namespace orrery {
namespace {

// A clip length of 0.1F is a little over three ticks at 30 Hz. An event is due this much early, so
// that it falls in the tick that its author meant.
constexpr double kEarlySeconds = 1e-6;

// Every passing of one playback's markers, numbered in the order of time. A passing's time depends
// only on its number, so spans that meet never disagree about which of them holds it.
class Passings {
 public:
  Passings(const Playback& playback, const Clip& clip)
      : playback_(playback),
        clip_(clip),
        repeats_(playback.loop != LoopMode::kOnce && clip.duration > 0),
        bounces_(repeats_ && playback.loop == LoopMode::kPingPong),
        per_cycle_(std::ssize(clip.markers)) {
    if (!bounces_) return;
    // On the way back, markers at the two turning points are not passed a second time.
    const auto is_inner = [&](const Marker& at) { return at.time > 0 && at.time < clip.duration; };
    per_cycle_ += std::ranges::count_if(clip.markers, is_inner);
    inner_end_ = std::ranges::lower_bound(clip.markers, clip.duration, {}, &Marker::time) -
                 clip.markers.begin();
  }

  // Reverse play passes the same places in the opposite order, so its numbers are negated.
  int64_t end() const { return repeats_ ? kFarthest : playback_.rate() > 0 ? per_cycle_ : 1; }

  // The first passing that is due later than `time`, or end().
  int64_t FirstAfter(double time) const {
    int64_t low = repeats_ ? -kFarthest : end() - per_cycle_;
    int64_t high = end();
    const auto is_later = [&](int64_t number) { return Counts(number) && DueTime(number) > time; };
    if (repeats_) {
      const double phase = playback_.PhaseAt(std::max(time, playback_.start_time));
      const double guess = Direction() * phase / Period() * per_cycle_;
      const auto near = static_cast<int64_t>(std::clamp<double>(guess, low / 2.0, high / 2.0));
      if (!is_later(near - 2 * per_cycle_)) low = near - 2 * per_cycle_;
      if (is_later(near + 2 * per_cycle_)) high = near + 2 * per_cycle_;
    }
    while (low < high) {
      const int64_t middle = low + (high - low) / 2;
      if (is_later(middle)) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  double ExactTime(int64_t number) const {
    return playback_.start_time +
           (PlaceOf(number).phase - playback_.start_phase) / playback_.rate();
  }

  // One that is cued comes just after the start, because spans up to then have been collected.
  double DueTime(int64_t number) const {
    return std::max(ExactTime(number) - kEarlySeconds,
                    std::nextafter(playback_.start_time, kNever));
  }

  const Marker& MarkerOf(int64_t number) const { return *PlaceOf(number).marker; }

 private:
  static constexpr int64_t kFarthest = int64_t{1} << 60;

  struct Place {
    const Marker* marker;
    double phase;
  };

  int Direction() const { return playback_.rate() > 0 ? 1 : -1; }
  double Period() const { return bounces_ ? 2 * clip_.duration : clip_.duration; }

  Place PlaceOf(int64_t number) const {
    const int64_t position = Direction() * number;
    const int64_t slot = (position % per_cycle_ + per_cycle_) % per_cycle_;
    const int64_t cycle = (position - slot) / per_cycle_;
    const double cycle_start = static_cast<double>(cycle) * Period();
    const int64_t back = slot - std::ssize(clip_.markers);
    if (back < 0) return {&clip_.markers[slot], cycle_start + clip_.markers[slot].time};
    const Marker& marker = clip_.markers[inner_end_ - 1 - back];
    return {&marker, cycle_start + Period() - marker.time};
  }

  // Only what lies ahead of the start is passed. But a clip that starts at its very beginning cues
  // the markers there.
  bool Counts(int64_t number) const {
    const Place place = PlaceOf(number);
    const bool at_beginning =
        playback_.start_phase == 0
            ? Direction() > 0 || repeats_
            : playback_.start_phase == clip_.duration && Direction() < 0 && !repeats_;
    if (!at_beginning) return ExactTime(number) - kEarlySeconds > playback_.start_time;
    return Direction() * (place.phase - playback_.start_phase) > 0 ||
           (place.phase == playback_.start_phase && place.marker->time == place.phase);
  }

  const Playback& playback_;
  const Clip& clip_;
  bool repeats_;
  bool bounces_;
  int64_t per_cycle_;
  int64_t inner_end_ = 0;
};

// A playback, and the world time after which it is the one that the layer plays.
struct Stint {
  const Playback* playback;
  double from;
};

absl::InlinedVector<Stint, 2> StintsOf(const Rig& rig, const Layer& layer) {
  absl::InlinedVector<Stint, 2> stints;
  const auto add = [&](const Playback& playback, double from) {
    if (playback.clip != kNone && playback.rate() != 0 && from != kNever) {
      stints.push_back({&playback, from});
    }
  };
  add(layer.clips.back(), -kNever);
  if (layer.one_shot) add(layer.clips[layer.clips.size() - 2], layer.ReturnFade(rig).start_time);
  return stints;
}

// When its end is due, or never.
double DueEnd(const Playback& playback, const Clip& clip) {
  const double due = playback.EndTime(clip.duration) - kEarlySeconds;
  if (due > playback.start_time) return due;
  // It stood at its end from the start, which is news only if that is its beginning too.
  const bool is_instant = clip.duration == 0 && playback.start_phase == 0;
  return is_instant ? std::nextafter(playback.start_time, kNever) : kNever;
}

bool RaisesMarkers(const Layer& layer, const Clip& clip) {
  return !clip.markers.empty() && layer.weight.to > 0;
}

}  // namespace

void CollectEvents(const Rig& rig, const Controller& controller, double from, double to,
                   absl::FunctionRef<void(const AnimationEvent&)> raise) {
  using Kind = AnimationEvent::Kind;
  for (const Layer& layer : controller.layers) {
    for (const Stint& stint : StintsOf(rig, layer)) {
      const Clip& clip = rig.clips[stint.playback->clip];
      const double after = std::max(from, stint.from);
      if (RaisesMarkers(layer, clip)) {
        const Passings passings(*stint.playback, clip);
        const int64_t first = passings.FirstAfter(after);
        const int64_t end = std::min(passings.end(), first + kMaxMarkersPerSpan);
        for (int64_t number = first; number < end && passings.DueTime(number) <= to; ++number) {
          raise({Kind::kMarker, std::min(passings.ExactTime(number), to), layer.index, clip.name,
                 passings.MarkerOf(number).name});
        }
      }
      if (const double end = DueEnd(*stint.playback, clip); end > after && end <= to) {
        raise({Kind::kClipEnd, std::min(stint.playback->EndTime(clip.duration), to), layer.index,
               clip.name});
      }
    }
  }
}

double NextEventTime(const Rig& rig, const Controller& controller, double after) {
  double next = kNever;
  for (const Layer& layer : controller.layers) {
    for (const Stint& stint : StintsOf(rig, layer)) {
      const Clip& clip = rig.clips[stint.playback->clip];
      const double from = std::max(after, stint.from);
      if (RaisesMarkers(layer, clip)) {
        const Passings passings(*stint.playback, clip);
        const int64_t first = passings.FirstAfter(from);
        if (first != passings.end()) next = std::min(next, passings.DueTime(first));
      }
      if (const double end = DueEnd(*stint.playback, clip); end > from) next = std::min(next, end);
    }
  }
  return next;
}

}  // namespace orrery
