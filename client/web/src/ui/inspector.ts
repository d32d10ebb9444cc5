// The card that describes the selected entity.

import { toJson } from "@bufbuild/protobuf";
import { ValueSchema } from "@bufbuild/protobuf/wkt";

import type { Rig, SeenEntity, Session } from "#client";
import { ClipControls } from "./clip_controls";
import { byId, element, setText } from "./dom";
import { rounded } from "./format";

export class Inspector {
  private readonly card = byId("inspector", "aside");
  private readonly facts = byId("entity-facts", "dl");
  private readonly controls = new ClipControls();

  hide(): void {
    this.card.hidden = true;
  }

  show(session: Session, seen: SeenEntity, rig: Rig, time: number): void {
    this.card.hidden = false;
    setText(byId("entity-name", "h2"), seen.entity.name);
    byId("save-picture", "button").disabled = !seen.entity.model;
    this.controls.show(session, seen, rig, time);

    const texts = factsOf(seen).flat();
    const { facts } = this;
    if (facts.children.length !== texts.length) {
      facts.replaceChildren(...texts.map((_, i) => element(i % 2 === 0 ? "dt" : "dd")));
    }
    texts.forEach((text, i) => setText(facts.children[i], text));
  }
}

function factsOf({ entity, position, scale }: SeenEntity): string[][] {
  const attributes = Object.entries(entity.attributes).map(([key, value]) => [
    key,
    value.kind.case === "stringValue"
      ? value.kind.value
      : JSON.stringify(toJson(ValueSchema, value)),
  ]);
  const isEven = scale.x === scale.y && scale.y === scale.z;
  const facts = [
    ["Id", String(entity.id)],
    ["Model", entity.model || "none"],
    ["Position", [...position].map((x) => x.toFixed(2)).join(", ")],
    ["Scale", (isEven ? [scale.x] : [...scale]).map(rounded).join(", ")],
    ["Parent", entity.parent],
    ["Socket", entity.socket],
    ["Tags", entity.tags.join(", ")],
    ["Hidden", entity.hiddenNodes.join(", ")],
  ];
  return [...facts.filter(([, text]) => text), ...attributes.sort()];
}
