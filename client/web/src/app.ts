// The page as a whole: which world it shows, and what its buttons do.

import { Vector3 } from "three";

import { IfExists } from "#proto/command_pb";
import type { ModelInfo } from "#proto/model_pb";
import { Server } from "./api/server";
import type { Point } from "./draw/viewport";
import { Editor } from "./edit/editor";
import { type NamedFile, uploadsOf } from "./edit/uploads";
import { Catalog } from "./live/catalog";
import { overview } from "./live/overview";
import { Stage } from "./stage";
import { type Bookmark, readBookmark, writeBookmark } from "./ui/bookmark";
import { byId, setOptions, Toggle } from "./ui/dom";
import { listenForDrops } from "./ui/drop";
import { listenForSearches } from "./ui/finder";
import { Gallery } from "./ui/gallery";
import { ask } from "./ui/question";
import { savePicture } from "./ui/save_picture";
import { ServerPicture } from "./ui/server_picture";
import { showStatus } from "./ui/status";
import { showFailure } from "./ui/toasts";
import { Token } from "./ui/token";

/** The world that is made for a model, on a server that has none. */
const FIRST_WORLD = "sandbox";
/** From what it looks at, to the camera. */
const FIRST_VIEW = new Vector3(0.52, 0.36, 0.77);
const REPORT_SECONDS = 0.25;
const BOOKMARK_MS = 1000;

export class App {
  private readonly token = new Token();
  private readonly server = new Server(new URL(".", location.href), this.token);
  private readonly catalog = new Catalog(this.server, () => this.showCatalog());
  private readonly editor = new Editor(this.server);
  private readonly stage = new Stage(this.server);
  private readonly picture = new ServerPicture(this.server);
  private readonly gallery = new Gallery(this.server, (model) => this.place(model));
  /** The one that is shown, or about to be. */
  private world?: string;
  private reportedAt = 0;

  start(): void {
    this.listenToButtons();
    this.listenToBrowser();
    listenForSearches(this.server, this.stage);
    listenForDrops({
      onFiles: (files, point) => void this.upload(files, point).catch(showFailure("upload")),
      onModel: (name, point) => {
        const model = this.catalog.models.find((each) => each.name === name);
        if (model) this.place(model, point);
      },
    });
    setInterval(() => this.bookmark(), BOOKMARK_MS);
    void this.catalog.keepFresh();
    this.frame();
  }

  private frame(): void {
    requestAnimationFrame(() => this.frame());
    const now = performance.now() / 1000;
    const { stage, catalog } = this;
    stage.advance(now);
    if (now < this.reportedAt + REPORT_SECONDS) return;
    this.reportedAt = now;
    const { session, meters, viewport } = stage;
    meters.show(session?.mirror, catalog.world(this.world), this.server.updateBytes, now);
    showStatus(catalog, session);
    this.picture.aim(session, viewport.flight.eye, viewport.flight.focus);
  }

  private showCatalog(): void {
    const { catalog } = this;
    const names = catalog.worlds.map(({ name }) => name);
    if (this.world === undefined && catalog.known) {
      const wanted = readBookmark();
      const world = wanted.world ?? names.at(0);
      if (world !== undefined) void this.open({ ...wanted, world });
    }
    const choices = [...new Set([...names, this.world ?? []].flat())].map((name) => [name, name]);
    setOptions(byId("world", "select"), choices, this.world ?? "");
    this.gallery.show(catalog.models);
    this.stage.viewport.outdoors.light(catalog.world(this.world)?.lighting);
  }

  private async open({ world, eye, target, radius }: Bookmark & { world: string }): Promise<void> {
    const { stage } = this;
    this.world = world;
    // If it fails, so does the session, which says why.
    const first = await overview(this.server, world, this.catalog.models).catch(() => undefined);
    if (this.world !== world) return;
    const focus = target ?? first?.center ?? new Vector3();
    const usualEye = focus.clone().addScaledVector(FIRST_VIEW, first?.distance ?? 12);
    stage.viewport.flight.jump(eye ?? usualEye, focus);
    stage.meters.radius = radius ?? first?.radius ?? stage.meters.radius;
    stage.visit(world);
    document.title = `${world} · Orrery`;
    this.bookmark();
    this.showCatalog();
  }

  private bookmark(): void {
    const { session, viewport, meters } = this.stage;
    if (!session || session.world !== this.world) return;
    const { eye, focus } = viewport.flight;
    writeBookmark({ world: session.world, eye, target: focus, radius: meters.radius });
  }

  private async createWorld(name: string, ifExists: IfExists): Promise<void> {
    await this.server.worlds.createWorld({ name, ifExists });
    await this.open({ world: name });
    await this.catalog.refresh();
  }

  private async upload(files: NamedFile[], point?: Point): Promise<void> {
    const uploads = uploadsOf(files);
    for (const upload of uploads) {
      try {
        const model = await this.editor.upload(upload);
        await this.catalog.refresh();
        // Several would only stand in each other's way.
        if (uploads.length === 1) this.place(model, point);
      } catch (error) {
        showFailure(`upload ${upload.filename}`)(error);
      }
    }
    if (uploads.length > 1) this.galleryToggle.set(true);
  }

  private place(model: ModelInfo, point?: Point): void {
    const { stage, editor } = this;
    const { viewport } = stage;
    const place = async () => {
      const world = this.world ?? FIRST_WORLD;
      if (!this.catalog.world(world)) await this.createWorld(world, IfExists.KEEP);
      const spot = await editor.spotAlong(world, viewport.rayThrough(point), viewport.flight.focus);
      const { entity, bounds } = await editor.place(world, model, spot, viewport.flight.eye);
      stage.choose(entity);
      if (!model.builtin) stage.flyTo(bounds);
      await this.catalog.refresh();
    };
    place().catch(showFailure(`place ${model.name}`));
  }

  private readonly galleryToggle = new Toggle(byId("toggle-gallery", "button"), (on) => {
    byId("gallery", "aside").hidden = !on;
  });

  private listenToButtons(): void {
    const onClick = (id: string, what: string, act: () => Promise<void>) => {
      byId(id, "button").onclick = () => void act().catch(showFailure(what));
    };
    onClick("new-world", "create the world", async () => {
      const detail = "Its name may have letters, digits and - _ . ~";
      const input = { required: true };
      const name = await ask({ title: "New world", detail, accept: "Create", input });
      if (name) await this.createWorld(name, IfExists.FAIL);
    });
    onClick("clock", "set the world's clock", async () => {
      const { world, mirror } = this.stage.session ?? {};
      await this.server.worlds.setClock({ world, paused: mirror?.clock.pace !== 0 });
    });
    onClick("remove", "remove it", async () => {
      const { session, chosen } = this.stage;
      const detail = "It leaves the world for everyone, with all that is attached to it.";
      const answer = await ask({ title: `Remove ${chosen}?`, detail, accept: "Remove" });
      if (session && answer !== undefined) await this.editor.remove(session.world, chosen);
    });
    onClick("save-picture", "get its picture", async () => {
      const { session, chosen } = this.stage;
      const figure = session?.mirror.named(chosen);
      if (figure) await savePicture(this.server, figure.entity);
    });
    onClick("change-token", "change the token", async () => {
      const detail = "It is kept until this tab closes. Leave it empty to use none.";
      if (await this.token.change("Use another token", detail)) location.reload();
    });

    const menu = byId("world", "select");
    menu.onchange = () => void this.open({ world: menu.value });
    new Toggle(byId("toggle-stream", "button"), (on) => (this.picture.visible = on));
    this.galleryToggle.set(matchMedia("(width >= 1200px)").matches);
  }

  private listenToBrowser(): void {
    addEventListener("hashchange", () => {
      const { world = this.world, ...camera } = readBookmark();
      if (world !== undefined) void this.open({ world, ...camera });
    });
    // All of a browser's tabs share six connections to a server, so a hidden one holds none.
    document.addEventListener("visibilitychange", () => {
      if (!document.hidden) return this.stage.session?.start();
      this.stage.session?.suspend();
      this.picture.stop();
    });
    addEventListener("pagehide", () => this.stage.session?.close());
  }
}
