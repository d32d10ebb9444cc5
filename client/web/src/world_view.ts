// One world on the canvas: its session, the camera, and the selected entity.

import { MathUtils, type Sphere, Vector3 } from "three";

import { ENTRANCE_SECONDS, type SeenEntity, type Server, Session } from "#client";
import { EntityRenderer } from "./draw/entity_renderer";
import { FOV_DEGREES } from "./draw/camera_controls";
import { Viewport } from "./draw/viewport";
import { Walking } from "./edit/walking";
import { byId, setText, Toggle } from "./ui/dom";
import { Inspector } from "./ui/inspector";
import { StatsPanel } from "./ui/stats_panel";
import { showFailure, showNews } from "./ui/toasts";

/** A press that strays further, in CSS pixels, is a drag. */
const CLICK_SLOP = 5;
/** The share of the picture's height that an entity fills once the camera has flown to it. */
const CLOSE_UP = 0.6;
const LONGEST_STEP_SECONDS = 0.25;

export class WorldView {
  readonly viewport: Viewport;
  readonly stats = new StatsPanel();
  session?: Session;
  /** Undefined unless the user has taken an avatar. */
  walking?: Walking;
  /** The name of the entity that is being inspected, or empty. */
  selected = "";
  private readonly canvas = byId("canvas", "canvas");
  private readonly label = byId("label", "span");
  private readonly inspector = new Inspector();
  private readonly entityRenderer: EntityRenderer;
  private readonly following = new Toggle(
    byId("follow", "button"),
    () => (this.followedPosition = undefined),
  );
  /** Where the followed entity was in the last frame. */
  private followedPosition?: Vector3;
  /** What the last frame showed. A picture that would be the same is not drawn. */
  private drawn = { key: "", at: 0 };
  private frameAt = 0;

  constructor(private readonly server: Server) {
    this.entityRenderer = new EntityRenderer(server, (model, error) =>
      showFailure(`show ${model}`)(error),
    );
    this.viewport = new Viewport(this.canvas, this.entityRenderer);
    this.viewport.controls.onSteer = () => this.following.set(false);
    this.stats.shadows.checked = !this.viewport.isSoftware;
    this.listenForClicks();
    this.canvas.addEventListener("webglcontextrestored", () => (this.drawn.key = ""));
    byId("deselect", "button").onclick = () => this.select("");
    addEventListener("keydown", ({ key }) => {
      if (key === "Escape" && !document.querySelector("dialog[open]")) this.select("");
    });
  }

  /** With `avatarSpot`, the user walks an avatar that starts there. */
  open(world: string, avatarSpot?: Vector3): void {
    const { server, viewport } = this;
    this.session?.close();
    this.select("");
    const session = (this.session = new Session(server, world, this.view));
    this.walking = avatarSpot && new Walking(server, session, viewport.controls, avatarSpot);
    viewport.controls.flies = !this.walking;
    byId("walk", "button").setAttribute("aria-pressed", String(!!this.walking));
    byId("keys", "p").classList.toggle("walking", !!this.walking);
    session.start();
  }

  select(name: string): void {
    if (name !== this.selected) this.following.set(false);
    this.selected = name;
  }

  /** Flies to an entity, and stays with it. */
  follow(name: string): void {
    this.select(name);
    this.following.set(true);
    this.followedPosition = undefined;
  }

  flyTo({ center, radius }: Sphere): void {
    const halfHeight = Math.tan(MathUtils.degToRad(FOV_DEGREES) / 2);
    this.viewport.controls.glide(center, Math.max(radius, 0.1) / CLOSE_UP / halfHeight);
  }

  /** Call it for each of the browser's frames. */
  advance(now: number): void {
    this.advanceAvatar(now);
    const { session, viewport, stats } = this;
    const time = session?.mirror.timeAt(now) ?? 0;
    const seen = session?.mirror.named(this.selected)?.placeAt(time);
    if (seen && this.following.on) this.moveCameraWith(seen);
    viewport.controls.advance(Math.min(now - this.frameAt, LONGEST_STEP_SECONDS));
    this.frameAt = now;
    session?.setView(this.view);

    viewport.boundary.visible = stats.boundary.checked && session !== undefined;
    viewport.environment.shadows = stats.shadows.checked;
    this.drawIfChanged(time, now);
    this.pinLabel(seen);
    if (session && seen)
      this.inspector.show(session, seen, this.entityRenderer.rigOf(seen.entity), time);
    else this.inspector.hide();
  }

  private advanceAvatar(now: number): void {
    const { session, walking } = this;
    if (!session || !walking) return;
    walking.advance(now);
    const isRefused = !session.secret && session.error;
    if (isRefused) showFailure("take an avatar")(session.error);
    if (walking.avatar.despawned) showNews("Your avatar has been despawned.");
    if (isRefused || walking.avatar.despawned) this.open(session.world);
  }

  private get view() {
    return { center: this.viewport.controls.focus, radius: this.stats.radius, keep: this.selected };
  }

  private drawIfChanged(time: number, now: number): void {
    const { canvas, entityRenderer, stats, viewport } = this;
    const mirror = this.session?.mirror;
    const { eye, focus } = viewport.controls;
    const key = [
      [...eye, ...focus].map((x) => x.toFixed(4)),
      [canvas.clientWidth, canvas.clientHeight, devicePixelRatio],
      [stats.radius, stats.boundary.checked, stats.shadows.checked],
      [time, mirror?.updatedAt, entityRenderer.revision, viewport.environment.settings],
    ].join();
    const isEntering = this.drawn.at < (mirror?.traffic.at ?? -Infinity) + ENTRANCE_SECONDS;
    if (key !== this.drawn.key || isEntering) {
      viewport.draw(mirror, stats.radius, now);
      this.drawn = { key, at: now };
    }
    canvas.setAttribute(
      "aria-busy",
      String(!mirror?.synced || entityRenderer.loading > 0 || isEntering),
    );
  }

  private moveCameraWith(seen: SeenEntity): void {
    if (this.followedPosition) {
      this.viewport.controls.shift(seen.position.clone().sub(this.followedPosition));
    } else if (this.entityRenderer.isLoading(seen.entity)) {
      return;
    } else {
      this.flyTo(this.entityRenderer.boundsOf(seen));
    }
    this.followedPosition = seen.position.clone();
  }

  private pinLabel(seen: SeenEntity | undefined): void {
    const point = seen && this.viewport.project(this.topOf(seen));
    this.label.hidden = !point;
    if (!point) return;
    setText(this.label, seen.entity.name);
    this.label.style.translate = `${point.x}px ${point.y}px`;
  }

  private topOf(seen: SeenEntity): Vector3 {
    const box = this.entityRenderer.rigOf(seen.entity).box.clone().applyMatrix4(seen.matrix());
    return box.getCenter(new Vector3()).setY(box.max.y);
  }

  private listenForClicks(): void {
    const { canvas, viewport } = this;
    let press = { x: 0, y: 0 };
    canvas.onpointerdown = ({ x, y }) => (press = { x, y });
    canvas.onclick = (event) => {
      if (Math.hypot(event.x - press.x, event.y - press.y) > CLICK_SLOP) return;
      if (this.walking) {
        this.walking.goAlong(viewport.rayThrough(event)).catch(showFailure("walk there"));
        return;
      }
      // In a double click, the entity that the first click selected may have moved by the second.
      if (event.detail < 2) this.select(viewport.pick(event)?.entity.name ?? "");
      else if (this.selected) this.follow(this.selected);
    };
  }
}
