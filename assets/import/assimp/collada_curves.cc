#include "assets/import/assimp/collada_curves.h"

#include <absl/strings/str_format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <set>

#include "assets/import/convert/adaptive_sampling.h"
#include "assets/import/convert/curve.h"
#include "sim/base/error.h"

namespace orrery::assets::assimp {
namespace {

// How far straight lines may stray from a curve, as a share of its range.
constexpr double kCurveTolerance = 5e-4;
// The chord of so small a turn stays within that share of the radius from its arc.
constexpr double kPivotStepDegrees = 3;

struct Sampler {
  Sampler(xml::XMLElement& element, const ColladaSources& sources)
      : times(sources.NumbersOf(element, "INPUT").values),
        values(sources.NumbersOf(element, "OUTPUT")),
        in_tangents(sources.NumbersOf(element, "IN_TANGENT")),
        out_tangents(sources.NumbersOf(element, "OUT_TANGENT")),
        kinds(sources.NamesOf(element, "INTERPOLATION")) {}

  bool IsWhole() const {
    const auto is_finite = [](double number) { return std::isfinite(number); };
    return times.size() > 1 && values.rows() == times.size() && !kinds.empty() &&
           std::ranges::all_of(times, is_finite) && std::ranges::is_sorted(times) &&
           std::ranges::all_of(values.values, is_finite);
  }

  // The handle of `key` for the stretch that leads to `other`. Since Collada 1.4.1 a tangent is a
  // time and a value, and before that only a value. Bezier's is a point, and Hermite's a vector.
  std::optional<Curve::Handle> HandleOf(size_t key, size_t other, size_t column,
                                        bool hermite) const {
    const ColladaSources::Numbers& tangents = other > key ? out_tangents : in_tangents;
    const size_t width = tangents.values.size() / (times.size() * values.stride);
    const double span = times[other] - times[key];
    if (width < 1 || width > 2 || span == 0) return std::nullopt;
    const double* const tangent = &tangents.values[(key * values.stride + column) * width];
    double run = span / 3;
    double rise = 0;
    if (hermite) {
      const double third = std::copysign(1.0 / 3, span);
      if (width == 2) run = tangent[0] * third;
      rise = tangent[width - 1] * third;
    } else {
      if (width == 2) run = tangent[0] - times[key];
      rise = tangent[width - 1] - values.At(key, column);
    }
    if (!std::isfinite(run + rise)) return std::nullopt;
    // A handle that reaches past the other key is shortened, and keeps its slope.
    const double reach = std::max(run / span, 1e-6);
    return Curve::Handle{.slope = rise / (reach * span), .reach = std::min(reach, 1.0)};
  }

  // Adds to `straightened` the kinds of keys that it cannot follow, unless they are frames.
  Curve CurveOf(size_t column, std::set<std::string>& straightened) const {
    Curve curve;
    for (size_t key = 0; key < times.size(); ++key) {
      Curve::Key& made = curve.keys.emplace_back(Curve::Key{times[key], values.At(key, column)});
      const std::string& kind = kinds[std::min(key, kinds.size() - 1)];
      if (key + 1 == times.size() || kind == "LINEAR") continue;
      const auto out = HandleOf(key, key + 1, column, kind == "HERMITE");
      const auto next_in = HandleOf(key + 1, key, column, kind == "HERMITE");
      if (kind == "STEP") {
        made.shape = Curve::Shape::kHold;
      } else if ((kind == "BEZIER" || kind == "HERMITE") && out && next_in) {
        made = {made.time, made.value, Curve::Shape::kCubic, *out, *next_in};
      } else if (times[key + 1] - times[key] > 0.1) {
        straightened.insert(kind);
      }
    }
    return curve;
  }

  std::vector<double> times;
  ColladaSources::Numbers values;
  ColladaSources::Numbers in_tangents;
  ColladaSources::Numbers out_tangents;
  std::vector<std::string> kinds;
};

// The URLs of the samplers that turn a node about a pivot. Assimp turns each key into a position
// and a rotation, so between two keys the node would leave its arc.
std::set<std::string> PivotSamplersOf(xml::XMLDocument& document) {
  std::set<std::string> rotations;  // As "node/sid".
  for (const xml::XMLElement* rotate : xml::Descendants(document, "rotate")) {
    const xml::XMLElement* const node = rotate->Parent()->ToElement();
    if (node == nullptr || rotate->NextSiblingElement("translate") == nullptr) continue;
    rotations.insert(xml::AttributeOf(*node, "id") + "/" + xml::AttributeOf(*rotate, "sid"));
  }
  std::set<std::string> samplers;
  for (const xml::XMLElement* channel : xml::Descendants(document, "channel")) {
    const std::string target = xml::AttributeOf(*channel, "target");
    if (rotations.contains(target.substr(0, target.find_first_of(".(", target.find('/'))))) {
      samplers.insert(xml::AttributeOf(*channel, "source"));
    }
  }
  return samplers;
}

// Unless they are frames, two samples in a row differ by at most `max_step`.
std::vector<Sample<std::vector<double>>> SampleTogether(const std::vector<Curve>& curves,
                                                        double max_step) {
  const double start = curves.front().keys.front().time;
  const double stop = curves.front().keys.back().time;
  std::vector<double> corners;
  std::vector<double> tolerances;
  for (const Curve& curve : curves) {
    curve.AddCorners(start, stop, corners);
    const auto [low, high] = std::ranges::minmax(curve.keys, {}, &Curve::Key::value);
    tolerances.push_back(kCurveTolerance * (high.value - low.value) + 1e-5);
  }
  const auto evaluate = [&](double time) {
    std::vector<double> row(curves.size());
    for (size_t i = 0; i < row.size(); ++i) row[i] = curves[i].Evaluate(time);
    return row;
  };
  const auto fits = [&](const auto& a, const auto& b, double share, const auto& actual) {
    for (size_t i = 0; i < actual.size(); ++i) {
      if (std::abs(std::lerp(a[i], b[i], share) - actual[i]) > tolerances[i]) return false;
      if (std::abs(b[i] - a[i]) > max_step) return false;
    }
    return true;
  };
  return SampleAdaptively(start, stop, std::move(corners), evaluate, fits);
}

}  // namespace

void SampleCurves(xml::XMLDocument& document, ColladaSources& sources,
                  std::vector<std::string>& warnings) {
  const std::set<std::string> pivot_samplers = PivotSamplersOf(document);
  std::set<std::string> straightened;
  for (xml::XMLElement* element : xml::Descendants(document, "sampler")) {
    const bool pivots = pivot_samplers.contains("#" + xml::AttributeOf(*element, "id"));
    const std::vector<std::string> kinds = sources.NamesOf(*element, "INTERPOLATION");
    if (!pivots && std::ranges::count(kinds, "LINEAR") == std::ssize(kinds)) continue;
    const Sampler sampler(*element, sources);
    if (!sampler.IsWhole()) continue;
    std::vector<Curve> curves(sampler.values.stride);
    for (size_t i = 0; i < curves.size(); ++i) curves[i] = sampler.CurveOf(i, straightened);
    const auto is_straight = [](const Curve::Key& key) {
      return key.shape == Curve::Shape::kLinear;
    };
    if (!pivots && std::ranges::all_of(curves.front().keys, is_straight)) continue;

    ColladaSources::Numbers times;
    ColladaSources::Numbers values = {.stride = curves.size()};
    const double max_step = pivots ? kPivotStepDegrees : std::numeric_limits<double>::infinity();
    for (const auto& [time, row] : SampleTogether(curves, max_step)) {
      times.values.push_back(time);
      values.values.insert(values.values.end(), row.begin(), row.end());
    }
    sources.Replace(*element, "INPUT", times);
    sources.Replace(*element, "OUTPUT", values);
  }
  for (const std::string& kind : straightened) {
    warnings.push_back(
        absl::StrFormat("%s keys without tangents are joined with straight lines; bake the "
                        "animation when exporting",
                        Quoted(kind)));
  }
}

}  // namespace orrery::assets::assimp
