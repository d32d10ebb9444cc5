// One world on the canvas: its replica, the selected entity, and the user's avatar.

import { Vector3 } from "three";

import type { Client, Replica, SeenEntity } from "@orrery/client";
import { Viewport } from "@orrery/client/three";

import { Mover } from "./edit/mover";
import { avatarAt, startWalking } from "./edit/walking";
import { byId, setText, Toggle } from "./ui/dom";
import { Inspector } from "./ui/inspector";
import { StatsPanel } from "./ui/stats_panel";
import { clearFailures, showFailure, showNews } from "./ui/toasts";

export class WorldView {
  readonly viewport: Viewport;
  readonly stats = new StatsPanel();
  /** The one that was last opened, until it is closed. */
  world?: string;
  /** A player's session always has an avatar, so a player gets none until it chooses to walk. */
  isPlayer = false;
  /** The name of the entity that is being inspected, or empty. */
  selected = "";
  /** Whether the present stream has been drawn whole. */
  isDrawn = false;
  private readonly label = byId("label", "span");
  private readonly inspector = new Inspector();
  private readonly mover: Mover;
  private readonly followToggle = new Toggle(byId("follow", "button"), (on) =>
    this.follow(on ? this.selected : ""),
  );
  /** Undefined unless the user has taken an avatar. */
  private walking?: { dispose(): void };

  /** `onChange` is called when another entity is selected or followed. */
  constructor(
    client: Client,
    private readonly onChange: () => void,
  ) {
    const viewport = (this.viewport = new Viewport(byId("canvas", "canvas"), client));
    this.mover = new Mover(viewport);
    this.stats.shadows.checked = viewport.shadows;
    viewport.on("error", (model, error) => showFailure(`show ${model}`)(error));
    viewport.on("click", (event) => this.click(event));
    viewport.on("frame", () => this.applySettings());
    viewport.on("drawn", (time) => this.show(time));
    byId("deselect", "button").onclick = () => this.select("");
    byId("unfollow", "button").onclick = () => this.follow("");
    addEventListener("keydown", ({ key }) => {
      if (key !== "Escape" || document.querySelector("dialog[open]")) return;
      if (this.selected) this.select("");
      else this.follow("");
    });
  }

  get replica(): Replica | undefined {
    return this.viewport.replica;
  }

  get isWalking(): boolean {
    return this.walking !== undefined;
  }

  /** With `avatarSpot`, the user walks an avatar that starts there. */
  open(world: string, avatarSpot?: Vector3): void {
    const { viewport } = this;
    this.close();
    this.world = world;
    if (this.isPlayer && !avatarSpot) return;
    this.applySettings();
    const replica = viewport.open({ world, avatar: avatarSpot && avatarAt(avatarSpot) });
    let wasLive = false;
    replica.on("state", () => {
      // What failed while the server was away is no longer worth reading.
      if (replica.state === "live" && wasLive) clearFailures();
      wasLive ||= replica.state === "live";
    });
    if (!avatarSpot) return;
    this.forget(this.selected);
    this.follow("");
    this.walking = startWalking(viewport, replica);
  }

  close(): void {
    void this.replica?.close();
    this.walking?.dispose();
    this.viewport.replica = this.walking = this.world = undefined;
    this.isDrawn = false;
  }

  select(name: string): void {
    this.selected = name;
    this.onChange();
  }

  /** Flies to an entity, and stays with it, also once it is no longer selected. */
  follow(name: string): void {
    this.viewport.follow(name);
    this.onChange();
  }

  /** For an entity that is gone. */
  forget(name: string): void {
    if (this.viewport.following === name) this.follow("");
    if (this.selected === name) this.select("");
  }

  private applySettings(): void {
    const { viewport, stats, replica } = this;
    viewport.view.radius = stats.radius;
    viewport.view.include = [...new Set([this.selected, viewport.following])].filter(Boolean);
    viewport.labels.visible = stats.labels.checked;
    viewport.boundary.visible = stats.boundary.checked && replica !== undefined;
    viewport.shadows = stats.shadows.checked;
    if (!replica || !this.walking) return;
    const isRefused = replica.state === "closed" && !replica.session;
    if (isRefused) showFailure("take an avatar")(replica.error);
    if (replica.avatar.despawned) showNews("Your avatar has been removed from the world.");
    if (isRefused || replica.avatar.despawned) this.open(replica.world);
  }

  private show(time: number): void {
    const { replica, viewport, isWalking } = this;
    this.isDrawn = replica?.synced === true && (this.isDrawn || !viewport.busy);
    const seen = replica?.find(this.selected);
    if (replica && seen) {
      replica.place(seen, time);
      this.inspector.show(replica, seen, viewport.entities.rigOf(seen), time);
    } else {
      this.inspector.hide();
    }
    this.mover.show(seen);
    this.pinLabel(seen);

    const { following } = viewport;
    this.followToggle.show(following !== "" && following === this.selected);
    byId("following", "p").hidden = !following || following === this.selected;
    setText(byId("following-name", "span"), `Following ${following}`);
    byId("walk", "button").setAttribute("aria-pressed", String(isWalking));
    byId("keys", "p").classList.toggle("walking", isWalking);
  }

  private pinLabel(seen: SeenEntity | undefined): void {
    const point = seen && this.viewport.project(this.topOf(seen));
    this.label.hidden = !point;
    if (!point) return;
    setText(this.label, seen.name);
    this.label.style.translate = `${point.x}px ${point.y}px`;
  }

  private topOf(seen: SeenEntity): Vector3 {
    const box = this.viewport.entities.rigOf(seen).box.clone().applyMatrix4(seen.shown.toMatrix());
    return box.getCenter(new Vector3()).setY(box.max.y);
  }

  private click(event: MouseEvent): void {
    if (this.walking || this.mover.isOn) return;
    // In a double click, the entity that the first click selected may have moved by the second.
    if (event.detail < 2) this.select(this.viewport.pick(event)?.name ?? "");
    else if (this.selected) this.follow(this.selected);
  }
}
