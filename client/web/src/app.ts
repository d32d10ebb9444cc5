// The page as a whole: which world it shows, and what its buttons do.

import { Vector3 } from "three";

import { Server } from "#client";
import { IfExists } from "#proto/command_pb";
import type { ModelInfo } from "#proto/model_pb";
import type { Point } from "./draw/viewport";
import { Editor } from "./edit/editor";
import { type NamedFile, uploadsOf } from "./edit/uploads";
import { Catalog } from "./catalog/catalog";
import { overview } from "./catalog/overview";
import { WorldView } from "./world_view";
import { type Bookmark, readBookmark, writeBookmark } from "./ui/bookmark";
import { byId, setOptions, Toggle } from "./ui/dom";
import { listenForDrops } from "./ui/drop";
import { listenForSearches } from "./ui/finder";
import { Gallery } from "./ui/gallery";
import { ask } from "./ui/question";
import { savePicture } from "./ui/save_picture";
import { ServerPicture } from "./ui/server_picture";
import { showStatus } from "./ui/status";
import { Timeline } from "./ui/timeline";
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
  private readonly worldView = new WorldView(this.server);
  private readonly picture = new ServerPicture(this.server);
  private readonly timeline = new Timeline();
  private readonly gallery = new Gallery(this.server, (model) => this.place(model));
  /** The one that is shown, or about to be. */
  private world?: string;
  private reportedAt = 0;

  start(): void {
    this.listenToButtons();
    this.listenToBrowser();
    listenForSearches(this.server, this.worldView);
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
    const { worldView, catalog } = this;
    worldView.advance(now);
    if (now < this.reportedAt + REPORT_SECONDS) return;
    this.reportedAt = now;
    const { session, stats, viewport } = worldView;
    stats.show(session?.mirror, catalog.world(this.world), this.server.updateBytes, now);
    showStatus(catalog, session);
    this.timeline.show(session, catalog.world(this.world));
    this.picture.aim(session, viewport.controls.eye, viewport.controls.focus);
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
    this.worldView.viewport.environment.light(catalog.world(this.world)?.lighting);
  }

  private async open({ world, eye, target, radius }: Bookmark & { world: string }): Promise<void> {
    const { worldView } = this;
    this.world = world;
    // If it fails, so does the session, which says why.
    const first = await overview(this.server, world, this.catalog.models).catch(() => undefined);
    if (this.world !== world) return;
    const focus = target ?? first?.center ?? new Vector3();
    const usualEye = focus.clone().addScaledVector(FIRST_VIEW, first?.distance ?? 12);
    worldView.viewport.controls.jump(eye ?? usualEye, focus);
    worldView.stats.radius = radius ?? first?.radius ?? worldView.stats.radius;
    worldView.open(world);
    document.title = `${world} · Orrery`;
    this.bookmark();
    this.showCatalog();
  }

  private bookmark(): void {
    const { session, viewport, stats } = this.worldView;
    if (!session || session.world !== this.world) return;
    const { eye, focus } = viewport.controls;
    writeBookmark({ world: session.world, eye, target: focus, radius: stats.radius });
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
        // Several models at one spot would overlap, so they are left in the gallery.
        if (uploads.length === 1) this.place(model, point);
      } catch (error) {
        showFailure(`upload ${upload.filename}`)(error);
      }
    }
    if (uploads.length > 1) this.galleryToggle.set(true);
  }

  private place(model: ModelInfo, point?: Point): void {
    const { worldView, editor } = this;
    const { viewport } = worldView;
    const place = async () => {
      const world = this.world ?? FIRST_WORLD;
      if (!this.catalog.world(world)) await this.createWorld(world, IfExists.KEEP);
      const spot = await editor.spotAlong(
        world,
        viewport.rayThrough(point),
        viewport.controls.focus,
      );
      const { entity, bounds } = await editor.place(world, model, spot, viewport.controls.eye);
      worldView.select(entity);
      if (!model.builtin) worldView.flyTo(bounds);
      await this.catalog.refresh();
    };
    place().catch(showFailure(`place ${model.name}`));
  }

  private async toggleWalking(): Promise<void> {
    const { session, viewport, walking } = this.worldView;
    if (!session) return;
    if (walking) return this.worldView.open(session.world);
    const { focus } = viewport.controls;
    // A player may cast no ray before it has an avatar.
    const spot = await this.editor
      .spotAlong(session.world, viewport.rayThrough(), focus)
      .catch(() => focus.clone());
    if (this.worldView.session === session) this.worldView.open(session.world, spot);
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
      const { world, mirror } = this.worldView.session ?? {};
      await this.server.worlds.setClock({ world, paused: mirror?.clock.pace !== 0 });
    });
    onClick("walk", "take an avatar", () => this.toggleWalking());
    onClick("remove", "remove it", async () => {
      const { session, selected } = this.worldView;
      const detail = "It leaves the world for everyone, with all that is attached to it.";
      const answer = await ask({ title: `Remove ${selected}?`, detail, accept: "Remove" });
      if (session && answer !== undefined) await this.editor.remove(session.world, selected);
    });
    onClick("save-picture", "get its picture", async () => {
      const { session, selected } = this.worldView;
      const seen = session?.mirror.named(selected);
      if (seen) await savePicture(this.server, seen.entity);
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
      if (!document.hidden) return this.worldView.session?.start();
      this.worldView.session?.suspend();
      this.picture.stop();
    });
    addEventListener("pagehide", () => this.worldView.session?.close());
  }
}
