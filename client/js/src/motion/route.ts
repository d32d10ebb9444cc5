// The curve that a path follows, by the formulas of docs/wire-format.md.

import { MathUtils, Vector3, type Vector3Like } from "three";

import { toVector } from "../api/geometry.js";

/** A smooth span is measured as so many straight pieces. */
const PIECES = 8;

/** A cubic curve from one point to the next. */
interface Span {
  origin: Vector3;
  linear: Vector3;
  square: Vector3;
  cubic: Vector3;
  chord: Vector3;
  /** Distances along the route: where it starts, and where each of its pieces ends. */
  bounds: number[];
}

export interface Spot {
  position: Vector3;
  /** Of any length. */
  heading: Vector3;
}

export class Route {
  readonly length: number = 0;
  private readonly start: Vector3;
  private readonly spans: Span[] = [];

  /** No point repeats the one before it. */
  constructor(points: Vector3Like[], closed: boolean, smooth: boolean) {
    this.start = toVector(points.at(0));
    const count = closed && points.length > 1 ? points.length : points.length - 1;
    const chords = Array.from({ length: count }, (_, i) =>
      toVector(points[(i + 1) % points.length]).sub(points[i]),
    );
    for (const [i, chord] of chords.entries()) {
      const span = straightSpan(toVector(points[i]), chord, this.length);
      const neighbour = (at: number) =>
        closed ? chords[(at + count) % count] : (chords[at] ?? chord);
      if (smooth) bend(span, neighbour(i - 1), neighbour(i + 1));
      this.length = span.bounds[span.bounds.length - 1];
      this.spans.push(span);
    }
  }

  at(distance: number): Spot {
    if (this.spans.length === 0) return { position: this.start.clone(), heading: new Vector3() };
    const span = this.spanAt(distance);
    const u = parameterAt(span.bounds, distance);
    const heading = span.linear
      .clone()
      .addScaledVector(span.square, 2 * u)
      .addScaledVector(span.cubic, 3 * u * u);
    if (heading.lengthSq() <= 1e-12 * span.chord.lengthSq()) heading.copy(span.chord);
    return { position: pointOf(span, u), heading };
  }

  private spanAt(distance: number): Span {
    let [low, high] = [0, this.spans.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.spans[middle].bounds[0] <= distance) low = middle;
      else high = middle - 1;
    }
    return this.spans[low];
  }
}

function straightSpan(origin: Vector3, chord: Vector3, start: number): Span {
  const bounds = [start, start + chord.length()];
  return { origin, linear: chord, square: new Vector3(), cubic: new Vector3(), chord, bounds };
}

/** Makes a straight span a Hermite curve between the chords before and after it. */
function bend(span: Span, before: Vector3, after: Vector3): void {
  const { chord } = span;
  const tangent = (other: Vector3) =>
    other.clone().setLength(chord.length()).add(chord).divideScalar(2);
  span.linear = tangent(before);
  span.cubic = tangent(after).add(span.linear).addScaledVector(chord, -2);
  span.square = chord.clone().sub(span.linear).sub(span.cubic);
  span.bounds.length = 1;
  for (let i = 0; i < PIECES; i++) {
    const length = pointOf(span, i / PIECES).distanceTo(pointOf(span, (i + 1) / PIECES));
    span.bounds.push(span.bounds[i] + length);
  }
}

function pointOf({ origin, linear, square, cubic }: Span, u: number): Vector3 {
  return cubic
    .clone()
    .multiplyScalar(u)
    .add(square)
    .multiplyScalar(u)
    .add(linear)
    .multiplyScalar(u)
    .add(origin);
}

/** From 0 to 1. The lengths of the neighbouring pieces steady the speed within one. */
function parameterAt(bounds: number[], distance: number): number {
  const last = bounds.length - 2;
  const length = (of: number) => bounds[of + 1] - bounds[of];
  let piece = 0;
  while (piece < last && bounds[piece + 1] <= distance) piece++;
  const share = length(piece) > 0 ? (distance - bounds[piece]) / length(piece) : 0;
  const [before, after] = [Math.max(piece - 1, 0), Math.min(piece + 1, last)];
  const reach = (after - before) * length(piece);
  const growth = reach > 0 ? MathUtils.clamp((length(after) - length(before)) / reach, -2, 2) : 0;
  return (piece + share + (growth * share * (1 - share)) / 2) / (last + 1);
}
