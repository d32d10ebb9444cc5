// A protoc plugin. It writes calls.ts, which has a typed function for each method of the API and
// the type of each request with its short forms; and v1.ts, which exports every message.

import { ScalarType } from "@bufbuild/protobuf";
import { nestedTypes } from "@bufbuild/protobuf/reflect";
import { createEcmaScriptPlugin, runNodeJs } from "@bufbuild/protoplugin";

const TUPLE = "readonly number[] | string";
/** What src/api/short_forms.ts reads besides an object, by the message's name. */
const SHORT_FORMS = new Map([
  ["Vec3", TUPLE],
  ["Quat", `${TUPLE} | { axis: Vec3Input; degrees: number }`],
  ["Color", TUPLE],
  ["Range", `${TUPLE} | number`],
  ["Moment", "number | string | Date"],
  ["Animation", "string"],
  ["Label", "string"],
]);
const WELL_KNOWN = new Map([
  ["google.protobuf.Struct", "JsonObject"],
  ["google.protobuf.Value", "JsonValue | Value"],
]);
/** Client has simpler functions under these methods' own names. */
const RENAMED = new Map([
  ["subscribe", "streamUpdates"],
  ["uploadModel", "uploadModelStream"],
  ["uploadEnvironment", "uploadEnvironmentStream"],
]);

const inputName = ({ typeName }) => `${typeName.split(".").slice(2).join("_")}Input`;

function scalarType(scalar) {
  if (scalar === ScalarType.STRING) return "string";
  if (scalar === ScalarType.BOOL) return "boolean";
  if (scalar === ScalarType.BYTES) return "Uint8Array";
  return /64/.test(ScalarType[scalar]) ? "bigint | number" : "number";
}

function valueType(file, field) {
  if (field.message) {
    const evenScale = field.name === "scale" ? " | number" : "";
    return [WELL_KNOWN.get(field.message.typeName) ?? inputName(field.message), evenScale];
  }
  if (!field.enum) return scalarType(field.scalar);
  const names = field.enum.values.flatMap(({ name, localName }) => [name, localName.toLowerCase()]);
  return [file.importShape(field.enum), ...names.map((name) => ` | "${name}"`)];
}

function fieldType(file, field) {
  const value = valueType(file, field);
  if (field.fieldKind === "map") return ["Record<string, ", value, ">"];
  return field.fieldKind === "list" ? ["ArrayLike<", value, "> | ", value] : value;
}

function printInput(file, message) {
  const { fields, name } = message;
  const wrapsList = fields.length === 1 && fields[0].fieldKind === "list";
  const short = wrapsList
    ? ["readonly (", valueType(file, fields[0]), ")[]"]
    : SHORT_FORMS.get(name);
  file.print(file.jsDoc(message));
  file.print`export type ${inputName(message)} = ${file.importShape(message)} | {`;
  for (const field of fields) {
    file.print(file.jsDoc(field, "  "));
    file.print`  ${field.localName}?: ${fieldType(file, field)};`;
  }
  file.print("}", short ? [" | ", short] : "", ";\n");
}

function printCall(file, method) {
  const input = inputName(method.input);
  const output = file.importShape(method.output);
  const name = RENAMED.get(method.localName) ?? method.localName;
  const takesMany = ["client_streaming", "bidi_streaming"].includes(method.methodKind);
  const givesMany = ["server_streaming", "bidi_streaming"].includes(method.methodKind);
  const request = takesMany ? `request: Requests<${input}>` : `request: ${input} = {}`;
  const descriptor = [file.importSchema(method.parent), ".method.", method.localName];
  const print = (title, result, call) => {
    file.print`  ${title}(${request}, options: CallOptions = {}): ${result} {`;
    file.print`    return this.caller.${call}(${descriptor}, request, options);`;
    file.print("  }\n");
  };
  file.print(file.jsDoc(method, "  "));
  if (givesMany) print(name, ["AsyncGenerator<", output, ", void>"], "stream");
  else print(name, ["Promise<", output, ">"], "call");

  if (!("nextPageToken" in method.output.field)) return;
  const items = file.importShape(method.output.fields.find((field) => field.listKind).message);
  file.print(file.jsDoc(`As \`${name}\`, but it gives the items of every page.`, "  "));
  const title = name.startsWith("list") ? name.replace("list", "listAll") : `${name}All`;
  print(title, ["Promise<", items, "[]>"], ["allPages<", items, ">"]);
}

function generateTs(schema) {
  const index = schema.generateFile("v1.ts");
  for (const { name } of schema.files) index.print`export * from "./${name}_pb.js";`;

  const file = schema.generateFile("calls.ts");
  file.print('import type { JsonObject, JsonValue } from "@bufbuild/protobuf";');
  file.print('import type { Value } from "@bufbuild/protobuf/wkt";');
  file.print('import type { Caller, CallOptions, Requests } from "../src/api/caller.js";\n');
  for (const type of schema.files.flatMap((each) => [...nestedTypes(each)])) {
    if (type.kind === "message") printInput(file, type);
  }
  file.print("export class Calls {");
  file.print("  constructor(protected readonly caller: Caller) {}\n");
  for (const { methods } of schema.files.flatMap(({ services }) => services)) {
    for (const method of methods) printCall(file, method);
  }
  file.print("}");
}

runNodeJs(createEcmaScriptPlugin({ name: "orrery-calls", version: "v1", generateTs }));
