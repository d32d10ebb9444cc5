// One world on the canvas: the session that feeds it, the camera, and the chosen entity.

import { MathUtils, type Sphere, Vector3 } from "three";

import type { Server } from "./api/server";
import { Crowd } from "./draw/crowd";
import { FOV_DEGREES } from "./draw/flight";
import { Viewport } from "./draw/viewport";
import { ENTRANCE_SECONDS, type Figure } from "./live/mirror";
import { Session } from "./live/session";
import { byId, setText, Toggle } from "./ui/dom";
import { Inspector } from "./ui/inspector";
import { Meters } from "./ui/meters";
import { showFailure } from "./ui/toasts";

/** A press that strays further, in CSS pixels, is a drag. */
const CLICK_SLOP = 5;
/** The share of the picture's height that an entity fills once the camera has flown to it. */
const CLOSE_UP = 0.6;
const LONGEST_STEP_SECONDS = 0.25;

export class Stage {
  readonly viewport: Viewport;
  readonly meters = new Meters();
  session?: Session;
  /** The name of the entity that is being inspected, or empty. */
  chosen = "";
  private readonly canvas = byId("canvas", "canvas");
  private readonly label = byId("label", "span");
  private readonly inspector = new Inspector();
  private readonly crowd: Crowd;
  private readonly following = new Toggle(
    byId("follow", "button"),
    () => (this.trailing = undefined),
  );
  /** Where the followed entity was in the last frame. */
  private trailing?: Vector3;
  /** What the last frame showed. A picture that would be the same is not drawn. */
  private drawn = { key: "", at: 0 };
  private frameAt = 0;

  constructor(private readonly server: Server) {
    this.crowd = new Crowd(server, (model, error) => showFailure(`show ${model}`)(error));
    this.viewport = new Viewport(this.canvas, this.crowd);
    this.viewport.flight.onSteer = () => this.following.set(false);
    this.meters.shadows.checked = !this.viewport.isSoftware;
    this.listenForClicks();
    this.canvas.addEventListener("webglcontextrestored", () => (this.drawn.key = ""));
    byId("deselect", "button").onclick = () => this.choose("");
    addEventListener("keydown", ({ key }) => {
      if (key === "Escape" && !document.querySelector("dialog[open]")) this.choose("");
    });
  }

  visit(world: string): void {
    this.session?.close();
    this.choose("");
    this.session = new Session(this.server, world, this.view);
    this.session.start();
  }

  choose(name: string): void {
    if (name !== this.chosen) this.following.set(false);
    this.chosen = name;
  }

  /** Flies to an entity, and stays with it. */
  follow(name: string): void {
    this.choose(name);
    this.following.set(true);
    this.trailing = undefined;
  }

  flyTo({ center, radius }: Sphere): void {
    const halfHeight = Math.tan(MathUtils.degToRad(FOV_DEGREES) / 2);
    this.viewport.flight.glide(center, Math.max(radius, 0.1) / CLOSE_UP / halfHeight);
  }

  /** Call it for each of the browser's frames. */
  advance(now: number): void {
    const { session, viewport, meters } = this;
    const time = session?.mirror.timeAt(now) ?? 0;
    const figure = session?.mirror.named(this.chosen)?.placeAt(time);
    if (figure && this.following.on) this.keepUpWith(figure);
    viewport.flight.advance(Math.min(now - this.frameAt, LONGEST_STEP_SECONDS));
    this.frameAt = now;
    session?.look(this.view);

    viewport.boundary.visible = meters.boundary.checked && session !== undefined;
    viewport.outdoors.shadows = meters.shadows.checked;
    this.drawIfChanged(time, now);
    this.pinLabel(figure);
    if (session && figure)
      this.inspector.show(session, figure, this.crowd.rigOf(figure.entity), time);
    else this.inspector.hide();
  }

  private get view() {
    return { center: this.viewport.flight.focus, radius: this.meters.radius, keep: this.chosen };
  }

  private drawIfChanged(time: number, now: number): void {
    const { canvas, crowd, meters, viewport } = this;
    const mirror = this.session?.mirror;
    const { eye, focus } = viewport.flight;
    const key = [
      [...eye, ...focus].map((x) => x.toFixed(4)),
      [canvas.clientWidth, canvas.clientHeight, devicePixelRatio],
      [meters.radius, meters.boundary.checked, meters.shadows.checked],
      [time, mirror?.updatedAt, crowd.revision, viewport.outdoors.settings],
    ].join();
    const isEntering = this.drawn.at < (mirror?.traffic.at ?? -Infinity) + ENTRANCE_SECONDS;
    if (key !== this.drawn.key || isEntering) {
      viewport.draw(mirror, meters.radius, now);
      this.drawn = { key, at: now };
    }
    canvas.setAttribute("aria-busy", String(!mirror?.synced || crowd.loading > 0 || isEntering));
  }

  private keepUpWith(figure: Figure): void {
    if (this.trailing) {
      this.viewport.flight.shift(figure.position.clone().sub(this.trailing));
    } else if (this.crowd.isLoading(figure.entity)) {
      return;
    } else {
      this.flyTo(this.crowd.boundsOf(figure));
    }
    this.trailing = figure.position.clone();
  }

  private pinLabel(figure: Figure | undefined): void {
    const point = figure && this.viewport.project(this.topOf(figure));
    this.label.hidden = !point;
    if (!point) return;
    setText(this.label, figure.entity.name);
    this.label.style.translate = `${point.x}px ${point.y}px`;
  }

  private topOf(figure: Figure): Vector3 {
    const box = this.crowd.rigOf(figure.entity).box.clone().applyMatrix4(figure.matrix());
    return box.getCenter(new Vector3()).setY(box.max.y);
  }

  private listenForClicks(): void {
    const { canvas, viewport } = this;
    let press = { x: 0, y: 0 };
    canvas.onpointerdown = ({ x, y }) => (press = { x, y });
    canvas.onclick = (event) => {
      if (Math.hypot(event.x - press.x, event.y - press.y) > CLICK_SLOP) return;
      // What the first click of two chose may have walked on by the second.
      if (event.detail < 2) this.choose(viewport.pick(event)?.entity.name ?? "");
      else if (this.chosen) this.follow(this.chosen);
    };
  }
}
