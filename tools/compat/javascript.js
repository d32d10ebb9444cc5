// Prints the npm package's public names, and each way to call its functions, one to a line.
// Run it from the repository's root, after client/js/generate.sh.

import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { stdout } from "node:process";

import ts from "typescript";

const PACKAGE = resolve("client/js");
const EXEMPT_ENTRY = "./internal";

const manifest = JSON.parse(readFileSync(`${PACKAGE}/package.json`, "utf8"));
/** The source file of each import path. */
const entries = new Map(
  Object.entries(manifest.exports)
    .filter(([path]) => path !== EXEMPT_ENTRY)
    .map(([path, { types }]) => [
      manifest.name + path.slice(1),
      resolve(PACKAGE, types.replace("dist/", "").replace(/\.d\.ts$/, ".ts")),
    ]),
);
const { config } = ts.readConfigFile(`${PACKAGE}/tsconfig.json`, ts.sys.readFile);
const { options } = ts.parseJsonConfigFileContent(config, ts.sys, PACKAGE);
const program = ts.createProgram([...entries.values()], options);
const checker = program.getTypeChecker();

/**
 * @param {ts.Declaration | undefined} declaration
 * @param {string} folder Within the package.
 */
function isIn(declaration, folder) {
  return declaration?.getSourceFile().fileName.startsWith(`${PACKAGE}/${folder}`) ?? false;
}

/**
 * What a class inherits from a library is left out, as is a member that is marked as internal.
 * @param {ts.Declaration | undefined} declaration
 */
function isPublic(declaration) {
  return (
    isIn(declaration, "") &&
    !(ts.getCombinedModifierFlags(declaration) & ts.ModifierFlags.NonPublicAccessibilityModifier) &&
    !ts.getJSDocTags(declaration).some((tag) => tag.tagName.text === "internal")
  );
}

/** @param {ts.Type} type */
function publicMembers(type) {
  return checker.getPropertiesOfType(type).filter((member) => isPublic(member.declarations?.[0]));
}

/**
 * The keys of an object of options. `buf breaking` checks those that come from the protos.
 * @param {ts.Symbol} parameter
 */
function optionsOf(parameter) {
  const type = checker.getTypeOfSymbol(parameter).getNonNullableType();
  if (type.symbol?.flags & ts.SymbolFlags.Class) return [];
  return publicMembers(type).filter((key) => isIn(key.declarations[0], "src/"));
}

/**
 * Arguments go by position, so each is written as `_`, or as the options that it is given. The
 * required arguments and options are in every line, so a new required one loses all of them.
 * @param {string} name
 * @param {ts.Signature} signature
 * @returns {Iterable<string>}
 */
function* calls(name, { declaration, parameters }) {
  if (declaration && !isPublic(declaration)) return;
  const isRest = (parameter) => ts.isRestParameter(parameter.valueDeclaration);
  const isRequired = (parameter) =>
    !isRest(parameter) && !checker.isOptionalParameter(parameter.valueDeclaration);
  const argument = (parameter, option) => {
    const keys = optionsOf(parameter)
      .filter((key) => key === option || !(key.flags & ts.SymbolFlags.Optional))
      .map((key) => key.name);
    if (keys.length > 0) return `{ ${keys.sort().join(", ")} }`;
    return isRest(parameter) ? "..._" : "_";
  };
  const required = parameters.findLastIndex(isRequired) + 1;
  const call = (count, option) => {
    const given = parameters.slice(0, Math.max(count, required));
    return `${name}(${given.map((parameter) => argument(parameter, option)).join(", ")})`;
  };

  yield call(required);
  for (const [index, parameter] of parameters.entries()) {
    yield call(index + 1);
    for (const option of optionsOf(parameter)) yield call(index + 1, option);
  }
}

/**
 * @param {string} name
 * @param {ts.Type} type
 * @returns {Iterable<string>}
 */
function* memberUses(name, type) {
  for (const member of publicMembers(type)) {
    const path = `${name}.${member.name}`;
    yield path;
    if (!(member.flags & ts.SymbolFlags.Method)) continue;
    for (const call of checker.getTypeOfSymbol(member).getCallSignatures())
      yield* calls(path, call);
  }
}

/**
 * @param {string} name
 * @param {ts.Symbol} symbol
 * @returns {Iterable<string>}
 */
function* classUses(name, symbol) {
  const statics = checker.getTypeOfSymbol(symbol);
  const instance = checker.getDeclaredTypeOfSymbol(symbol);
  for (const call of statics.getConstructSignatures()) yield* calls(`new ${name}`, call);
  yield* memberUses(name, statics);
  yield* memberUses(`${name}.prototype`, instance);
  for (const base of instance.getBaseTypes()) {
    if (!isIn(base.symbol.declarations[0], "")) yield `${name} extends ${base.symbol.name}`;
  }
  const attributes = statics.getProperty("observedAttributes");
  if (!attributes) return;
  for (const { value } of checker.getTypeArguments(checker.getTypeOfSymbol(attributes)))
    yield `${name} has the attribute ${value}`;
}

/**
 * @param {ts.Symbol} exported
 * @returns {Iterable<string>}
 */
function* uses(exported) {
  const { name } = exported;
  yield name;
  const symbol =
    exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
  if (!isIn(symbol.declarations[0], "src/")) return;
  if (symbol.flags & ts.SymbolFlags.Class) {
    yield* classUses(name, symbol);
  } else if (symbol.flags & ts.SymbolFlags.Value) {
    for (const call of checker.getTypeOfSymbol(symbol).getCallSignatures())
      yield* calls(name, call);
  } else {
    const type = checker.getDeclaredTypeOfSymbol(symbol);
    for (const member of publicMembers(type)) {
      if (isIn(member.declarations[0], "src/")) yield `${name}.${member.name}`;
    }
    for (const choice of type.isUnion() ? type.types : []) {
      if (choice.isStringLiteral()) yield `${name} may be "${choice.value}"`;
    }
  }
}

for (const [path, file] of entries) {
  const module = checker.getSymbolAtLocation(program.getSourceFile(file));
  for (const exported of checker.getExportsOfModule(module)) {
    for (const use of new Set(uses(exported))) stdout.write(`${path}: ${use}\n`);
  }
}
