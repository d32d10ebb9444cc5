import type { Vector3 } from "three";

import { Vec3Schema } from "#proto/geometry_pb";
import { Client } from "../api/client.js";
import { toVector } from "../api/geometry.js";
import { toMessage } from "../api/short_forms.js";
import type { Viewport } from "../three/viewport.js";
import { ModelPresentation } from "./model_presentation.js";
import type { Stage, ViewState } from "./presentation.js";
import { canPlayMp4, presentVideo } from "./video_presentation.js";
import { presentWorld } from "./world_presentation.js";

const STYLE = /* css */ `
:host { display: block; position: relative; aspect-ratio: 16 / 9; overflow: hidden; }
:host([hidden]), [hidden] { display: none; }
canvas, video { position: absolute; width: 100%; height: 100%; object-fit: contain; outline: 0; }
p, select {
  position: absolute; bottom: 8px; max-width: calc(100% - 40px); margin: 0; padding: 5px 10px;
  border: 0; border-radius: 6px; background: #151b26e0; color: #e8edf5; font: 13px system-ui, sans-serif;
}
p { top: 8px; bottom: auto; left: 8px; pointer-events: none; }
p::first-letter { text-transform: uppercase; }
select { right: 8px; }`;

/** The elements of a page that have one server and token share a client, and so a WebSocket. */
const clients = new Map<string, WeakRef<Client>>();

/** Shows a model, a live world or the server's video, and comes back by itself after an outage. */
export class OrreryView extends HTMLElement {
  static readonly observedAttributes = [
    "server",
    "token",
    "src",
    "model",
    "clip",
    "no-menu",
    "world",
    "eye",
    "target",
    "radius",
    "follow",
    "video",
  ] as const;
  /** For an element without `server`. The server's own /orrery.js sets it to that server. */
  static defaultServer = "/";

  /** Of a live world: its camera and its `replica`. */
  viewport?: Viewport;
  private model?: ModelPresentation;
  private showing?: AbortController;
  private isDue = false;
  private readonly frame = document.createElement("div");
  private readonly notice = document.createElement("p");
  private readonly menu = document.createElement("select");

  constructor() {
    super();
    const { frame, notice, menu } = this;
    const root = this.attachShadow({ mode: "open" });
    // A strict Content-Security-Policy allows this, but no <style>.
    const style = new CSSStyleSheet();
    style.replaceSync(STYLE);
    root.adoptedStyleSheets = [style];
    Object.assign(notice, { role: "status", part: "notice", hidden: true });
    Object.assign(menu, { ariaLabel: "Clip", part: "menu", hidden: true });
    menu.onchange = () => (this.clip = menu.value);
    root.append(frame, notice, menu);
  }

  /** It is an attribute too, and each change raises the event "statechange". */
  get state(): ViewState {
    return (this.getAttribute("state") ?? "loading") as ViewState;
  }

  /** Why it is reconnecting, or what the error is. */
  get message(): string {
    return this.notice.textContent;
  }

  /** Of a model, once it is shown. */
  get clips(): string[] {
    return this.model?.clips ?? [];
  }

  /** The clip that a model plays. Empty is its rest pose. */
  get clip(): string {
    return this.model?.clip ?? "";
  }

  set clip(name: string) {
    this.setAttribute("clip", name);
  }

  connectedCallback(): void {
    this.restartSoon();
  }

  disconnectedCallback(): void {
    this.restartSoon();
  }

  attributeChangedCallback(name: string, before: string | null, value: string | null): void {
    if (value === before) return;
    if (name === "clip") this.model?.play(value ?? undefined);
    if (name === "clip" || name === "no-menu") this.showMenu();
    else this.restartSoon();
  }

  /** Attributes that are set together take effect together. */
  private restartSoon(): void {
    if (this.isDue) return;
    this.isDue = true;
    queueMicrotask(() => {
      this.isDue = false;
      this.restart();
    });
  }

  private restart(): void {
    const { frame } = this;
    this.showing?.abort();
    this.viewport = this.model = undefined;
    frame.replaceChildren();
    this.showMenu();
    if (!this.isConnected) return;
    const { signal } = (this.showing = new AbortController());
    const report = (state: ViewState, message = "") =>
      signal.aborted || this.report(state, message);
    report("loading");
    try {
      this.present({ frame, signal, report });
    } catch (error) {
      report("error", (error as Error).message);
    }
  }

  private present(stage: Stage): void {
    const [src, model, world, video] = ["src", "model", "world", "video"].map((name) =>
      this.text(name),
    );
    if (src) return this.presentUrl(stage, new URL(src, location.href));
    const client = clientFor(this.text("server") ?? OrreryView.defaultServer, this.text("token"));
    if (model)
      return this.presentModel(stage, client, `v1/models/${encodeURIComponent(model)}/model.glb`);
    if (!world) throw new Error("give <orrery-view> a model, a world or a src");
    if (video === undefined) {
      const [eye, target] = [this.vector("eye"), this.vector("target")];
      const radius = Number(this.text("radius")) > 0 ? Number(this.text("radius")) : undefined;
      this.viewport = presentWorld(stage, client, {
        world,
        eye,
        target,
        radius,
        follow: this.text("follow"),
      });
      return;
    }
    const query = new URLSearchParams(video);
    for (const name of ["eye", "target", "follow"]) {
      const value = this.text(name);
      if (value) query.set(name, value);
    }
    if (!canPlayMp4()) query.delete("bitrate");
    const file = canPlayMp4() ? "stream.mp4" : "stream.mjpeg";
    presentVideo(
      stage,
      client,
      `v1/worlds/${encodeURIComponent(world)}/${file}?${query.toString()}`,
    );
  }

  private presentUrl(stage: Stage, url: URL): void {
    const route = /^(.*\/)(v1\/[^/]+\/[^/]+\/(?:model\.glb|stream\.mp4|stream\.mjpeg))$/.exec(
      url.pathname,
    );
    if (!route)
      throw new Error("src must be the URL of a model.glb, a stream.mp4 or a stream.mjpeg");
    // SignUrl gives a path alone if it was given one.
    const server = /^\/v1\//.test(this.text("src") ?? "")
      ? (this.text("server") ?? OrreryView.defaultServer)
      : url.origin + route[1];
    const client = clientFor(server, this.text("token"));
    const path = route[2] + url.search;
    if (route[2].endsWith(".glb")) this.presentModel(stage, client, path);
    else presentVideo(stage, client, path);
  }

  private presentModel(stage: Stage, client: Client, path: string): void {
    this.model = new ModelPresentation(
      stage,
      () => client.fetch(path, {}, stage.signal),
      this.text("clip"),
    );
    this.model.onLoad = () => this.showMenu();
  }

  private showMenu(): void {
    const { menu, clips } = this;
    menu.replaceChildren(
      new Option("Rest pose", ""),
      ...clips.map((name) => new Option(name, name)),
    );
    menu.value = this.clip;
    menu.hidden = clips.length === 0 || this.hasAttribute("no-menu");
  }

  private report(state: ViewState, message: string): void {
    if (state === this.getAttribute("state") && message === this.message) return;
    this.setAttribute("state", state);
    Object.assign(this.notice, { textContent: message, hidden: !message });
    this.dispatchEvent(new Event("statechange"));
  }

  private text(name: string): string | undefined {
    return this.getAttribute(name) ?? undefined;
  }

  private vector(name: string): Vector3 | undefined {
    const text = this.text(name);
    try {
      return text ? toVector(toMessage(Vec3Schema, text)) : undefined;
    } catch {
      throw new Error(`${name} must be three numbers, such as "0,2,5"`);
    }
  }
}

function clientFor(server: string, token = ""): Client {
  for (const [key, client] of clients) if (!client.deref()) clients.delete(key);
  const key = JSON.stringify([server, token]);
  // The element does the waiting, and says why.
  const client = clients.get(key)?.deref() ?? new Client(server, { token, retrySeconds: 0 });
  clients.set(key, new WeakRef(client));
  return client;
}
