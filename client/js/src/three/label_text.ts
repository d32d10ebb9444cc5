// What a label says, and how that looks. The browser shapes the text, as the server does in pictures.

import type { Entity, Label } from "#proto/entity_pb";
import type { Color } from "#proto/geometry_pb";

/** In CSS pixels. */
const SIZE = 14;
const MOST_VALUE_CHARACTERS = 512;
const MOST_LINES = 8;
// In ems.
const WIDEST = 20;
const LINE_HEIGHT = 1.2;
const ASCENT = 0.94;
const MARGIN = { x: 0.3, y: 0.15 };

const LINE_BREAK = /\r\n|[\n\r\u0085\u2028\u2029]/;
const STARTS_RIGHT_TO_LEFT =
  /^\P{L}*(?=\p{L})[\p{sc=Hebrew}\p{sc=Arabic}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/u;

interface Line {
  text: string;
  direction: CanvasDirection;
}

/** The lines that an entity's label shows now, with a line break between each two. */
export function labelText({ name, label, attributes }: Entity): string {
  if (!label) return "";
  const kind = Object.hasOwn(attributes, label.attribute) && attributes[label.attribute].kind;
  const value = kind ? shownValue(kind.value) : "";
  return [label.name ? name : "", label.text, value].filter(Boolean).join("\n");
}

/** A label's text on its background, at so many device pixels to a CSS pixel. */
export function drawLabel(text: string, label: Label, pixelRatio: number): HTMLCanvasElement {
  const canvas = document.createElement("canvas");
  const context = canvas.getContext("2d", { willReadFrequently: true });
  if (!context) return canvas;
  const size = SIZE * (label.scale ?? 1) * pixelRatio;
  const font = (context.font = `${size}px "DejaVu Sans", system-ui, sans-serif`);
  const widthOf = (line: string) => context.measureText(line).width / size;
  const lines = breakIntoLines(text, widthOf);
  const widest = Math.min(WIDEST, Math.max(...lines.map((line) => widthOf(line.text))));
  canvas.width = Math.ceil(size * (widest + 2 * MARGIN.x));
  canvas.height = Math.ceil(size * (lines.length * LINE_HEIGHT + 2 * MARGIN.y));

  context.fillStyle = label.background ? cssOf(label.background) : "rgb(0 0 0 / 0.625)";
  context.roundRect(0, 0, canvas.width, canvas.height, size / 4);
  context.fill();
  context.font = font; // Resizing the canvas has reset it.
  context.textAlign = "center";
  context.fillStyle = label.color ? cssOf(label.color) : "white";
  for (const [index, line] of lines.entries()) {
    const baseline = Math.round(size * (MARGIN.y + ASCENT + index * LINE_HEIGHT));
    context.direction = line.direction;
    context.fillText(line.text, canvas.width / 2, baseline);
  }
  return canvas;
}

/** A number is rounded to six digits, but keeps all those before its point. */
function shownValue(value: unknown): string {
  if (typeof value === "boolean") return String(value);
  if (typeof value === "string") return value.slice(0, MOST_VALUE_CHARACTERS);
  if (typeof value !== "number") return "";
  return String(Math.abs(value) >= 1e5 ? Math.round(value) : Number(value.toPrecision(6)));
}

/** At line breaks, then at spaces, and then anywhere. `widthOf` gives ems. */
function breakIntoLines(text: string, widthOf: (line: string) => number): Line[] {
  const fits = (line: string) => widthOf(line.trimEnd()) <= WIDEST - 2 * MARGIN.x;
  const lines: Line[] = [];
  for (const paragraph of text.split(LINE_BREAK, MOST_LINES + 1)) {
    const direction = STARTS_RIGHT_TO_LEFT.test(paragraph) ? "rtl" : "ltr";
    const words = paragraph.replace(/\p{Cc}/gu, " ").match(/[^ ]+ *| +/gu) ?? [];
    const pieces = words.flatMap((word) => (fits(word) ? word : (word.match(/.\p{M}*/gu) ?? [])));
    let line = "";
    for (const piece of pieces) {
      if (line && !fits(line + piece)) {
        lines.push({ text: line.trimEnd(), direction });
        line = "";
      }
      line += piece;
    }
    lines.push({ text: line.trimEnd(), direction });
  }
  if (lines.length > MOST_LINES) lines[MOST_LINES - 1].text += "…";
  return lines.slice(0, MOST_LINES);
}

function cssOf({ r, g, b, a = 1 }: Color): string {
  return `rgb(${255 * r} ${255 * g} ${255 * b} / ${a})`;
}
