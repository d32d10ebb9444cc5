#include "sim/anim/events.h"

#include <cmath>

#include "sim/anim/blend_playback.h"
#include "sim/math/time.h"

namespace orrery {
namespace {

struct MarkerPass {
  const Marker* marker;
  double phase;
  double time;  // In the world.
};

// Every pass of one playback's markers, numbered in the order of time. A pass's time depends
// only on its number, so spans that meet never disagree about which of them holds it.
class MarkerPasses {
 public:
  MarkerPasses(const Playback& playback, const RateRamp& ramp, const Clip& clip)
      : playback_(playback),
        ramp_(ramp),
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

  // The first pass that is due later than `time`, or end().
  int64_t FirstAfter(double time) const {
    int64_t low = repeats_ ? -kFarthest : end() - per_cycle_;
    int64_t high = end();
    const auto narrow = [&](int64_t number) {
      if (number < low || number >= high) return;
      if (const MarkerPass pass = At(number); Counts(pass) && DueTime(pass) > time) {
        high = number;
      } else {
        low = number + 1;
      }
    };
    if (repeats_) {
      // The guess is right if the markers are evenly spaced, and otherwise within a cycle.
      const double phase = playback_.PhaseAt(std::max(time, playback_.start_time));
      const double guess = Direction() * phase / Period() * per_cycle_;
      const auto near = static_cast<int64_t>(std::clamp<double>(guess, low / 2.0, high / 2.0));
      for (const int64_t offset : {0, 1, -1}) narrow(near + offset);
      narrow(near - 2 * per_cycle_);
      narrow(near + 2 * per_cycle_);
    }
    while (low < high) narrow(low + (high - low) / 2);
    return low;
  }

  MarkerPass At(int64_t number) const {
    const int64_t position = Direction() * number;
    const int64_t cycle = position / per_cycle_ - (position % per_cycle_ < 0 ? 1 : 0);
    const int64_t slot = position - cycle * per_cycle_;
    const double cycle_start = static_cast<double>(cycle) * Period();
    const int64_t back = slot - std::ssize(clip_.markers);
    const Marker& marker = clip_.markers[back < 0 ? slot : inner_end_ - 1 - back];
    const double phase =
        back < 0 ? cycle_start + marker.time : cycle_start + Period() - marker.time;
    return {
        &marker, phase,
        ramp_.TimeOf(playback_.start_time + (phase - playback_.start_phase) / playback_.rate())};
  }

  // One that is cued comes just after the start, because spans up to then have been collected.
  double DueTime(const MarkerPass& pass) const {
    const double due = pass.time - kEarlySeconds;
    return due > playback_.start_time ? due : std::nextafter(playback_.start_time, kNever);
  }

 private:
  static constexpr int64_t kFarthest = int64_t{1} << 60;

  int Direction() const { return playback_.rate() > 0 ? 1 : -1; }
  double Period() const { return bounces_ ? 2 * clip_.duration : clip_.duration; }

  // Only what lies ahead of the start is passed. But a clip that starts at its very beginning cues
  // the markers there.
  bool Counts(const MarkerPass& pass) const {
    const bool at_beginning =
        playback_.start_phase == 0
            ? Direction() > 0 || repeats_
            : playback_.start_phase == clip_.duration && Direction() < 0 && !repeats_;
    if (!at_beginning) return pass.time - kEarlySeconds > playback_.start_time;
    return Direction() * (pass.phase - playback_.start_phase) > 0 ||
           (pass.phase == playback_.start_phase && pass.marker->time == pass.phase);
  }

  const Playback& playback_;
  const RateRamp& ramp_;
  const Clip& clip_;
  bool repeats_;
  bool bounces_;
  int64_t per_cycle_;
  int64_t inner_end_ = 0;
};

// A playback, and the world time after which it is the one that the layer plays.
struct ActivePlayback {
  Playback playback;
  double from;
  RateRamp ramp;
};

// Of a blend space only the leading clip counts, so that a step that two clips share is one event.
absl::InlinedVector<ActivePlayback, 2> ActivePlaybacksOf(const Rig& rig, const Layer& layer) {
  absl::InlinedVector<ActivePlayback, 2> active;
  const auto add = [&](const Playback& playback, double from, const RateRamp& ramp = {}) {
    if (playback.clip != kNone && playback.rate() != 0 && from != kNever) {
      active.push_back({playback, from, ramp});
    }
  };
  if (layer.one_shot) add(layer.clips.back(), -kNever);
  const double lasting_from = layer.one_shot ? layer.ReturnFade(rig).start_time : -kNever;
  if (layer.blend) {
    add(SteadyPlayback(layer, layer.blend->LeaderAt(layer.blend->parameter.to), rig), lasting_from,
        RateRamp::Of(layer));
  } else {
    add(layer.clips[layer.lasting()], lasting_from);
  }
  return active;
}

// When its end is due, or never.
double DueEnd(const Playback& playback, const Clip& clip) {
  const double due = playback.EndTime(clip.duration) - kEarlySeconds;
  if (due > playback.start_time) return due;
  // It stood at its end from the start, which is news only if that is its beginning too.
  const bool is_instant = clip.duration == 0 && playback.start_phase == 0;
  return is_instant ? std::nextafter(playback.start_time, kNever) : kNever;
}

using Raise = absl::FunctionRef<void(const AnimationEvent&)>;

void CollectMarkers(const ActivePlayback& active, const Clip& clip, int layer,
                    const EventSpan& span, Raise raise, CollectedEvents& result) {
  const MarkerPasses passes(active.playback, active.ramp, clip);
  const int64_t first = passes.FirstAfter(span.from);
  const int64_t limit = first + span.max_markers;
  int64_t number = first;
  if (span.count_until > span.from || span.max_raised < span.max_markers) {
    const int64_t end = std::clamp(passes.FirstAfter(span.to), first, limit);
    const int64_t wanted = passes.FirstAfter(std::max(span.count_until, span.from));
    number = std::min(std::max(wanted, end - std::min(end - first, span.max_raised)), end);
    result.counted += number - first;
  }
  for (; number < passes.end(); ++number) {
    if (number == limit) number = std::max(number, passes.FirstAfter(span.to));
    if (number == passes.end()) return;
    const MarkerPass pass = passes.At(number);
    const double due = passes.DueTime(pass);
    if (due > span.to) {
      result.next = std::min(result.next, due);
      return;
    }
    raise({AnimationEvent::Kind::kMarker, std::min(pass.time, span.to), due, layer, clip.name,
           pass.marker->name});
  }
}

}  // namespace

CollectedEvents CollectEvents(const Rig& rig, const Controller& controller, const EventSpan& span,
                              Raise raise) {
  CollectedEvents result;
  for (const Layer& layer : controller.layers) {
    for (const ActivePlayback& active : ActivePlaybacksOf(rig, layer)) {
      const Playback& playback = active.playback;
      const Clip& clip = rig.clips[playback.clip];
      EventSpan own = span;
      own.from = std::max(span.from, active.from);
      if (span.markers && !clip.markers.empty() && layer.weight->to > 0) {
        CollectMarkers(active, clip, layer.index, own, raise, result);
      }
      const double end = DueEnd(playback, clip);
      if (end <= own.from) continue;
      if (end > span.to) {
        result.next = std::min(result.next, end);
      } else {
        raise({AnimationEvent::Kind::kClipEnd, std::min(playback.EndTime(clip.duration), span.to),
               end, layer.index, clip.name});
      }
    }
  }
  return result;
}

double NextEventTime(const Rig& rig, const Controller& controller, double after, bool markers) {
  return CollectEvents(rig, controller, {after, after, markers}, [](const AnimationEvent&) {}).next;
}

}  // namespace orrery
