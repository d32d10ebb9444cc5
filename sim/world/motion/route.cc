#include "sim/world/motion/route.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>

namespace orrery {

Curve Curve::Part(double from, double to) const {
  const double width = to - from;
  return {At(from), HeadingAt(from) * width, (square + 3.0 * from * cubic) * (width * width),
          cubic * (width * width * width)};
}

Route::Route(std::span<const glm::dvec3> points, bool closed, bool smooth)
    : closed_(closed),
      smooth_(smooth),
      level_(
          std::ranges::all_of(points, [&](const glm::dvec3& at) { return at.y == points[0].y; })) {
  const auto same = [](const glm::dvec3& a, const glm::dvec3& b) {
    return LengthSquared(a - b) < 1e-18;
  };
  absl::InlinedVector<Knot, 8> knots;
  knots.reserve(points.size());
  for (const glm::dvec3& point : points) {
    if (knots.empty() || !same(point, knots.back().point)) knots.push_back({point});
  }
  while (closed && knots.size() > 1 && same(knots.back().point, knots[0].point)) knots.pop_back();

  const size_t spans = closed && knots.size() > 1 ? knots.size() : knots.size() - 1;
  for (size_t index = 0; index < spans; ++index) {
    const Piece span = Span(knots, index);
    knots[index].end = smooth ? Measure(span).back() : span.start + glm::length(span.chord);
  }
  if (spans > 0) knots.back().end = knots[spans - 1].end;
  knots_ = SharedArray<Knot>(knots);
}

Route::Spot Route::At(double distance) const {
  if (size() == 1) return {point(0), glm::dvec3(0)};
  if (!smooth_) {  // An agent's route, which needs no curve.
    const Knot* const knot = std::ranges::upper_bound(
        knots_.begin(), knots_.end() - (closed_ ? 1 : 2), distance, {}, &Knot::end);
    const Knot* const next = knot + 1 != knots_.end() ? knot + 1 : knots_.begin();
    const double start = knot != knots_.begin() ? knot[-1].end : 0;
    const double share = knot->end > start ? (distance - start) / (knot->end - start) : 0;
    const glm::dvec3 chord = next->point - knot->point;
    return {knot->point + chord * share, chord};
  }
  const Piece piece = PieceAt(distance);
  const double share = piece.length > 0 ? (distance - piece.start) / piece.length : 0;
  const double progress = piece.from + (piece.to - piece.from) * Steadied(share, piece.growth);
  const glm::dvec3 heading = piece.span.HeadingAt(progress);
  return {piece.span.At(progress),
          LengthSquared(heading) > 1e-12 * LengthSquared(piece.chord) ? heading : piece.chord};
}

Route::Piece Route::PieceAt(double distance) const {
  const std::span<const Knot> knots(knots_.begin(), knots_.end());
  const std::span<const Knot> all_but_last = knots.first(size() - (closed_ ? 1 : 2));
  const auto knot = std::ranges::upper_bound(all_but_last, distance, {}, &Knot::end);
  Piece piece = Span(knots, knot - all_but_last.begin());
  piece.length = knots[knot - all_but_last.begin()].end - piece.start;
  if (!smooth_) return piece;

  const PieceBounds bounds = Measure(piece);
  const auto length = [&](size_t of) { return bounds[of + 1] - bounds[of]; };
  size_t index = 0;
  for (size_t i = 1; i < kPieces; ++i) index += bounds[i] <= distance ? 1 : 0;
  piece.from = static_cast<double>(index) / kPieces;
  piece.to = static_cast<double>(index + 1) / kPieces;
  piece.start = bounds[index];
  piece.length = length(index);

  // The growth is judged by its neighbours in the span. Beyond 2, progress would run backward.
  const size_t before = std::max<size_t>(index, 1) - 1;
  const size_t after = std::min(index + 1, kPieces - 1);
  const double reach = static_cast<double>(after - before) * piece.length;
  if (reach > 0) piece.growth = std::clamp((length(after) - length(before)) / reach, -2.0, 2.0);
  return piece;
}

Sphere Route::Hull() const {
  // A cubic curve lies within its Bezier control points.
  const std::span<const Knot> knots(knots_.begin(), knots_.end());
  absl::InlinedVector<glm::dvec3, 32> controls;
  for (const Knot& knot : knots) controls.push_back(knot.point);
  const size_t spans = closed_ && size() > 1 ? size() : size() - 1;
  for (size_t index = 0; smooth_ && index < spans; ++index) {
    const Curve curve = Span(knots, index).span;
    controls.push_back(curve.origin + curve.linear / 3.0);
    controls.push_back(curve.origin + (2.0 * curve.linear + curve.square) / 3.0);
  }
  Box box;
  for (const glm::dvec3& control : controls) box.Include(control);
  double square = 0;
  for (const glm::dvec3& control : controls) {
    square = std::max(square, LengthSquared(control - box.center()));
  }
  return {box.center(), std::sqrt(square)};
}

// All but its length.
Route::Piece Route::Span(std::span<const Knot> knots, size_t index) const {
  const auto next = [&](size_t at) { return at + 1 < knots.size() ? at + 1 : 0; };
  const auto chord_from = [&](size_t at) { return knots[next(at)].point - knots[at].point; };
  const glm::dvec3 chord = chord_from(index);
  Piece piece{.span = {knots[index].point, chord},
              .chord = chord,
              .start = index > 0 ? knots[index - 1].end : 0};
  if (!smooth_) return piece;

  // A cubic Hermite curve. At a point it takes the mean of the directions in and out, so a sharper
  // corner is turned more tightly.
  const double square_length = LengthSquared(chord);
  const auto tangent_with = [&](const glm::dvec3& other) {
    return (chord + other * std::sqrt(square_length / LengthSquared(other))) * 0.5;
  };
  const bool first = !closed_ && index == 0;
  const bool last = !closed_ && index + 2 == knots.size();
  Curve& curve = piece.span;
  curve.linear = first ? chord : tangent_with(chord_from((index > 0 ? index : knots.size()) - 1));
  curve.cubic = curve.linear + (last ? chord : tangent_with(chord_from(next(index)))) - 2.0 * chord;
  curve.square = chord - curve.linear - curve.cubic;
  return piece;
}

Route::PieceBounds Route::Measure(const Piece& span) {
  PieceBounds bounds{span.start};
  glm::dvec3 last = span.span.origin;
  for (size_t i = 1; i <= kPieces; ++i) {
    const glm::dvec3 next = span.span.At(static_cast<double>(i) / kPieces);
    bounds[i] = bounds[i - 1] + glm::distance(last, next);
    last = next;
  }
  return bounds;
}

}  // namespace orrery
