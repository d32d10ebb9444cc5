// The card that describes the selected entity.

import type { Replica, Rig, SeenEntity } from "@orrery/client";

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

  show(replica: Replica, seen: SeenEntity, rig: Rig, time: number): void {
    this.card.hidden = false;
    setText(byId("entity-name", "h2"), seen.name);
    byId("save-picture", "button").disabled = !seen.model;
    this.controls.show(replica, seen, rig, time);

    const texts = factsOf(seen).flat();
    const { facts } = this;
    if (facts.children.length !== texts.length) {
      facts.replaceChildren(...texts.map((_, i) => element(i % 2 === 0 ? "dt" : "dd")));
    }
    texts.forEach((text, i) => setText(facts.children[i], text));
  }
}

function factsOf({ description: entity, attributes, shown: { scale } }: SeenEntity): string[][] {
  const values = Object.entries(attributes).map(([key, value]) => [
    key,
    typeof value === "string" ? value : JSON.stringify(value),
  ]);
  const isEven = scale.x === scale.y && scale.y === scale.z;
  const facts = [
    ["Id", String(entity.id)],
    ["Model", entity.model || "none"],
    ["Scale", (isEven ? [scale.x] : [...scale]).map(rounded).join(", ")],
    ["Parent", entity.parent],
    ["Socket", entity.socket],
    ["Tags", entity.tags.join(", ")],
    ["Variant", entity.variant],
    ["Shown", entity.shownNodes.join(", ")],
    ["Hidden", entity.hiddenNodes.join(", ")],
  ];
  return [...facts.filter(([, text]) => text), ...values.sort()];
}
