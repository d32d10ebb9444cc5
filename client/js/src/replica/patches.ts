// The changes of FEATURE_PARTIAL_CHANGES: see docs/wire-format.md.

import { clone, create, type DescField, mergeFromBinary, ScalarType } from "@bufbuild/protobuf";
import { reflect, type ReflectMessage } from "@bufbuild/protobuf/reflect";

import { type Entity, EntitySchema } from "#proto/entity_pb";
import { TransformSchema, Vec3Schema } from "#proto/geometry_pb";
import { BitReader, unzigzag } from "./bits.js";

const OPERATIONS = ["double", "message", "list", "replace", "merge"] as const;
const DOUBLE_FORMS = ["binary64", "tick", "decimal", "binary32"] as const;
const POWERS_OF_TEN = [1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6];
const MAX_EXPONENT = 1000;

type Operation = (typeof OPERATIONS)[number];

/** The tick of the update that carries the patches, and the world's tick rate. */
export interface PatchClock {
  tick: bigint;
  tickHz: number;
}

/** Gives an edited copy of each description that a patch names by its index. */
export function readPatches(
  patches: Uint8Array,
  clock: PatchClock,
  descriptionOf: (index: number) => Entity | undefined,
): Entity[] {
  const bits = new BitReader(patches);
  const patched: Entity[] = [];
  while (bits.hasMore) {
    const held = descriptionOf(bits.number(5));
    if (!held) throw new Error("an update patches an entity that is not in view");
    const entity = clone(EntitySchema, held);
    new PatchReader(bits, clock, entity).edit(reflect(EntitySchema, entity));
    patched.push(entity);
  }
  return patched;
}

class PatchReader {
  constructor(
    private readonly bits: BitReader,
    private readonly clock: PatchClock,
    private readonly entity: Entity,
  ) {}

  /** Without a message, as in a field that only a newer server knows, it changes nothing. */
  edit(message: ReflectMessage | undefined): void {
    let number = 0;
    do {
      number += this.bits.number(0);
      const operation = this.choice(OPERATIONS);
      const field = message?.findNumber(number);
      if (message && field) {
        this.editField(operation, message, field);
      } else if (number === 0 && operation === "double" && message?.desc === EntitySchema) {
        restartLinearMotions(this.entity, this.double());
      } else {
        this.skip(operation);
      }
      number++;
    } while (this.bits.bit());
  }

  private editField(operation: Operation, message: ReflectMessage, field: DescField): void {
    if (operation === "replace" || operation === "merge") {
      if (operation === "replace") message.clear(field);
      mergeFromBinary(message.desc, message.message, this.bytes());
    } else if (
      operation === "double" &&
      field.fieldKind === "scalar" &&
      field.scalar === ScalarType.DOUBLE
    ) {
      message.set(field, this.double());
    } else if (operation === "message" && field.fieldKind === "message") {
      const inner = message.get(field);
      this.edit(inner);
      message.set(field, inner);
    } else if (operation === "list" && field.fieldKind === "list" && field.listKind === "message") {
      const list = message.get(field);
      const held = [...list] as ReflectMessage[];
      list.clear();
      for (let i = 0, size = this.bits.number(1); i < size; i++) {
        const element = held.at(i) ?? reflect(field.message);
        if (this.bits.bit()) this.edit(element);
        list.add(element);
      }
    } else {
      throw new Error(`an update has an edit of the wrong type for ${field.name}`);
    }
  }

  private skip(operation: Operation): void {
    if (operation === "double") {
      this.double();
    } else if (operation === "message") {
      this.edit(undefined);
    } else if (operation === "list") {
      for (let left = this.bits.number(1); left > 0; left--) {
        if (this.bits.bit()) this.edit(undefined);
      }
    } else {
      this.bytes();
    }
  }

  private double(): number {
    const { bits, clock } = this;
    const form = this.choice(DOUBLE_FORMS);
    if (form === "tick") return (Number(clock.tick) - bits.number(1)) / clock.tickHz;
    if (form === "decimal") {
      const divisor = POWERS_OF_TEN.at(bits.number(0));
      if (divisor) return unzigzag(bits.number(4)) / divisor;
    } else {
      const count = form === "binary64" ? 52 : 23;
      const sign = bits.bit() ? -1 : 1;
      const exponent = unzigzag(bits.number(1));
      const significand = 1 + bits.bits(count) / 2 ** count;
      if (Math.abs(exponent) <= MAX_EXPONENT) return sign * significand * 2 ** exponent;
    }
    throw new Error("an update holds a number that is out of range");
  }

  private bytes(): Uint8Array {
    const bytes: number[] = [];
    for (let left = this.bits.number(4); left > 0; left--) bytes.push(this.bits.bits(8));
    return Uint8Array.from(bytes);
  }

  private choice<Choice>(choices: readonly Choice[]): Choice {
    return choices[this.bits.zeros(choices.length - 1)];
  }
}

function restartLinearMotions(entity: Entity, time: number): void {
  for (const motion of entity.motions) {
    if (motion.kind.case !== "linear") continue;
    const { velocity } = motion.kind.value;
    const position = ((entity.transform ??= create(TransformSchema)).position ??=
      create(Vec3Schema));
    for (const axis of ["x", "y", "z"] as const) {
      position[axis] += (velocity?.[axis] ?? 0) * (time - (motion.startTime ?? 0));
    }
    motion.startTime = time;
  }
}
