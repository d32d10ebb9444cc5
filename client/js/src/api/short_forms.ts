// Reads requests with the short forms of docs/scenes.md, as the server does over HTTP.

import {
  type DescEnum,
  type DescField,
  type DescMessage,
  fromJson,
  isMessage,
  type JsonValue,
  type MessageShape,
} from "@bufbuild/protobuf";
import { reflect, type ReflectMessage } from "@bufbuild/protobuf/reflect";
import { Code } from "@connectrpc/connect";
import { Color, MathUtils, Quaternion, Vector3 } from "three";

import { Vec3Schema } from "#proto/geometry_pb";
import { OrreryError } from "./errors.js";

/** The messages that may be given as numbers, by their names. */
const TUPLES = new Map([
  ["Vec3", { fewest: 3, form: "three numbers x,y,z" }],
  ["Quat", { fewest: 4, form: "four numbers x,y,z,w, or an axis and degrees" }],
  ["Color", { fewest: 3, form: 'a colour such as "#ff8800", or r,g,b from 0 to 1' }],
  ["Range", { fewest: 2, form: "two numbers min,max" }],
]);

/** A message is taken as it is. An error names the field, as the server's would. */
export function toMessage<Type extends DescMessage>(
  type: Type,
  input: unknown,
): MessageShape<Type> {
  return isMessage(input, type)
    ? input
    : (readMessage(type, input, "").message as MessageShape<Type>);
}

function readMessage(type: DescMessage, input: unknown, path: string): ReflectMessage {
  if (isMessage(input, type)) return reflect(type, input);
  if (type.typeName.startsWith("google.protobuf."))
    return reflect(type, fromJson(type, input as JsonValue));
  const message = reflect(type);
  for (const [key, value] of Object.entries(longForm(type, input, path))) {
    const field = fieldNamed(type, key, path);
    if (value === undefined || value === null) continue;
    const rival = field.oneof ? message.oneofCase(field.oneof) : message.isSet(field) && field;
    if (rival)
      throw invalid(path, `give ${rival.jsonName} or ${key}, not both`, "CONFLICTING_FIELDS");
    const inner = path ? `${path}.${key}` : key;
    try {
      readField(message, field, value, inner);
    } catch (error) {
      // Reflection checks the type and range of each scalar.
      throw error instanceof OrreryError ? error : invalid(inner, (error as Error).message);
    }
  }
  return message;
}

/** The fields that `input` stands for. */
function longForm(type: DescMessage, input: unknown, path: string): Record<string, unknown> {
  const isTurn = type.name === "Quat" && isRecord(input) && "axis" in input;
  if (isRecord(input) && !isTurn) return input;
  if (TUPLES.has(type.name)) return tupleFields(type, input, path);
  if (type.name === "Animation" && typeof input === "string") return { clip: input };
  if (type.name === "Label" && typeof input === "string") return { text: input };
  if (type.name === "Moment") {
    if (input instanceof Date) return { utc: input.toISOString() };
    return Number.isFinite(Number(input)) ? { time: Number(input) } : { utc: input };
  }
  const [first] = type.fields;
  if (type.fields.length === 1 && first.fieldKind === "list" && isList(input))
    return { [first.localName]: input };
  throw invalid(path, `expected an object with the fields of ${type.name}`);
}

function fieldNamed({ field, fields, name }: DescMessage, key: string, path: string): DescField {
  const found = Object.hasOwn(field, key)
    ? field[key]
    : fields.find((each) => isSameName(each.name, key));
  if (found) return found;
  const names = fields.map(({ jsonName }) => jsonName).join(", ") || "none";
  throw invalid(
    path,
    `there is no field ${JSON.stringify(key)}; ${name} has ${names}`,
    "UNKNOWN_FIELD",
  );
}

function readField(message: ReflectMessage, field: DescField, input: unknown, path: string): void {
  if (field.fieldKind === "map") {
    if (!isRecord(input)) throw invalid(path, "expected an object");
    for (const [key, value] of Object.entries(input)) {
      if (value !== undefined) message.get(field).set(key, readValue(field, value, path));
    }
  } else if (field.fieldKind === "list") {
    const list = message.get(field);
    for (const value of Array.from(isList(input) ? input : [input])) {
      list.add(readValue(field, value, field.scalar ? path : `${path}[${list.size}]`));
    }
  } else {
    message.set(field, readValue(field, input, path));
  }
}

function readValue(
  { name, message, enum: choices }: DescField,
  input: unknown,
  path: string,
): unknown {
  if (typeof input === "number" && !Number.isFinite(input))
    throw invalid(path, `expected a finite number, not ${input}`);
  if (!message) return choices ? readEnum(choices, input, path) : input;
  const isEvenScale = name === "scale" && message.name === "Vec3" && typeof input === "number";
  return readMessage(message, isEvenScale ? [input, input, input] : input, path);
}

function readEnum({ values }: DescEnum, input: unknown, path: string): number {
  if (typeof input === "number") return input;
  const text = String(input);
  const found = values.find(
    ({ name, localName }) => isSameName(name, text) || isSameName(localName, text),
  );
  if (found) return found.number;
  const choices = values.filter(({ number }) => number !== 0).map(({ localName }) => localName);
  throw invalid(path, `expected one of ${choices.join(", ").toLowerCase()}, not "${text}"`);
}

function tupleFields(
  { name, fields }: DescMessage,
  input: unknown,
  path: string,
): Record<string, number> {
  const { fewest = 0, form = "" } = TUPLES.get(name) ?? {};
  let numbers = (name === "Color" && hexChannels(input)) || numbersOf(input);
  if (name === "Range" && numbers.length === 1) numbers = [numbers[0], numbers[0]];
  if (
    numbers.length < fewest ||
    numbers.length > fields.length ||
    !numbers.every(Number.isFinite)
  ) {
    throw invalid(path, `expected ${form}`);
  }
  return Object.fromEntries(numbers.map((number, i) => [fields[i].localName, number]));
}

function numbersOf(input: unknown): number[] {
  if (isRecord(input)) {
    const axis = new Vector3().copy(toMessage(Vec3Schema, input.axis));
    const radians = axis.length() > 0 ? MathUtils.degToRad(Number(input.degrees)) : NaN;
    return new Quaternion().setFromAxisAngle(axis.normalize(), radians).toArray();
  }
  if (typeof input === "string") return input.split(",").map((text) => Number(text.trim() || NaN));
  return typeof input === "object"
    ? Array.from(input as Iterable<unknown>, Number)
    : [Number(input)];
}

function hexChannels(input: unknown): number[] | undefined {
  // A three.js colour is linear, and only its text is sRGB.
  const text = input instanceof Color ? input.getHexString() : input;
  const hex =
    typeof text === "string" && /^#?([\da-f]{3,4}|[\da-f]{6}|[\da-f]{8})$/i.exec(text)?.[1];
  if (!hex) return undefined;
  const pairs = hex.length <= 4 ? hex.replace(/./g, "$&$&") : hex;
  return pairs.match(/../g)?.map((pair) => parseInt(pair, 16) / 255);
}

/** The vectors, quaternions and colours of three.js are iterable, and so count as tuples. */
function isRecord(input: unknown): input is Record<string, unknown> {
  const isObject = typeof input === "object" && input !== null;
  return isObject && !(Symbol.iterator in input) && !(input instanceof Date);
}

function isList(input: unknown): input is ArrayLike<unknown> {
  return Array.isArray(input) || ArrayBuffer.isView(input);
}

function isSameName(a: string, b: string): boolean {
  const plain = (name: string) => name.replace(/[-_]/g, "").toLowerCase();
  return plain(a) === plain(b);
}

function invalid(path: string, message: string, reason = "BAD_VALUE"): OrreryError {
  return new OrreryError(Code.InvalidArgument, reason, path ? `${path}: ${message}` : message);
}
