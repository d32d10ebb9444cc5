// The page as a whole: which world it shows, and what its buttons do.

import { Client, Code, isError } from "@orrery/client";
import { overview, Queue } from "@orrery/client/internal";
import type { PointerPosition } from "@orrery/client/three";
import { type ModelInfo, Role } from "@orrery/client/v1";

import { Catalog } from "./catalog/catalog";
import { Editor } from "./edit/editor";
import { spotAlong } from "./edit/ground";
import { type NamedFile, uploadsOf } from "./edit/uploads";
import { type Bookmark, readBookmark, writeBookmark } from "./ui/bookmark";
import { byId, setOptions, Toggle } from "./ui/dom";
import { listenForDrops } from "./ui/drop";
import { listenForSearches } from "./ui/finder";
import { Gallery } from "./ui/gallery";
import { showPermissions } from "./ui/permissions";
import { ask, confirm } from "./ui/question";
import { savePicture } from "./ui/save_picture";
import { ServerPicture } from "./ui/server_picture";
import { showStatus } from "./ui/status";
import { Timeline } from "./ui/timeline";
import { attempt, clearFailures } from "./ui/toasts";
import { Token } from "./ui/token";
import { WorldView } from "./world_view";

/** The world that is made for a model, on a server that has none. */
const FIRST_WORLD = "sandbox";
const REPORT_SECONDS = 0.25;
const BOOKMARK_MS = 1000;

export class App {
  private readonly token = new Token();
  private readonly client = new Client(".", {
    token: this.token.value,
    renewToken: () => this.token.renew(),
    // The page says that the server is away, and the user decides what to try again.
    retrySeconds: 0,
  });
  private readonly catalog = new Catalog(this.client, () => this.showCatalog());
  private readonly editor = new Editor(this.client, this.catalog);
  private readonly worldView = new WorldView(this.client, () => this.bookmark());
  private readonly picture = new ServerPicture(this.client);
  private readonly timeline = new Timeline();
  private readonly gallery = new Gallery(this.client, {
    onChoose: (model) => this.place(model),
    onDelete: (model) => void attempt(`delete ${model.name}`, () => this.deleteModel(model)),
  });
  /** Each model has to stand before a free spot is sought for the next. */
  private readonly placements = new Queue();
  /** The one that is shown, or about to be. */
  private world?: string;
  private reportedAt = 0;

  start(): void {
    this.listenToButtons();
    this.listenToBrowser();
    listenForSearches(this.client, this.worldView);
    listenForDrops({
      onFiles: (files, point) => void attempt("upload", () => this.upload(files, point)),
      onModel: (name, point) => {
        const model = this.catalog.model(name);
        if (model) this.place(model, point);
      },
    });
    setInterval(() => this.bookmark(), BOOKMARK_MS);
    void this.catalog.keepFresh();
    this.worldView.viewport.on("drawn", (_, now) => this.report(now));
  }

  private report(now: number): void {
    if (now < this.reportedAt + REPORT_SECONDS) return;
    this.reportedAt = now;
    const { worldView, catalog } = this;
    const { replica, stats, viewport } = worldView;
    const world = catalog.world(this.world);
    stats.show(replica, world, this.client.updateBytes, now);
    showStatus(catalog, worldView);
    showPermissions(catalog, worldView);
    this.timeline.show(replica, world);
    this.picture.aim(replica, viewport.controls.eye, viewport.controls.target);
  }

  private showCatalog(): void {
    const { catalog, worldView } = this;
    const names = catalog.worlds.map(({ name }) => name);
    worldView.isPlayer = catalog.role === Role.PLAYER;
    if (this.world === undefined && catalog.known) {
      const wanted = readBookmark();
      const world = wanted.world ?? names.at(0);
      if (world !== undefined) void this.open({ ...wanted, world });
    }
    // The world has been made again, or a replay has fallen out of its history.
    const { replica } = worldView;
    const mayReopen =
      replica?.state === "closed" && isError(replica.error, Code.NotFound, Code.OutOfRange);
    if (mayReopen && replica.world === this.world && catalog.world(this.world))
      worldView.open(replica.world);

    const choices = [...new Set([...names, this.world ?? []].flat())].map((name) => [name, name]);
    setOptions(byId("world", "select"), choices, this.world ?? "");
    this.gallery.show(catalog.models);
  }

  private async open({
    world,
    eye,
    target,
    radius,
    select,
    follow,
  }: Bookmark & { world: string }): Promise<void> {
    const { worldView } = this;
    this.world = world;
    clearFailures();
    const usual = await overview(this.client, world, target);
    if (this.world !== world) return;
    worldView.viewport.controls.jump(eye ?? usual.eye, usual.target);
    worldView.stats.radius = radius ?? usual.radius;
    worldView.open(world);
    worldView.follow(follow ?? "");
    worldView.select(select ?? "");
    document.title = `${world} · Orrery`;
    this.showCatalog();
  }

  private bookmark(): void {
    const { replica, viewport, stats, selected } = this.worldView;
    if (!replica || replica.world !== this.world) return;
    const { eye, target } = viewport.controls;
    const camera = { eye, target, radius: stats.radius };
    writeBookmark({
      world: replica.world,
      ...camera,
      select: selected,
      follow: viewport.following,
    });
  }

  private async createWorld(name: string, ifExists: "fail" | "keep"): Promise<void> {
    await this.client.createWorld({ name, ifExists });
    await this.open({ world: name });
    await this.catalog.refresh();
  }

  private async deleteWorld(): Promise<void> {
    const name = this.world;
    const detail =
      "It ends for everyone, with its entities and its history. This cannot be undone.";
    if (!name || !(await confirm(`Delete the world ${name}?`, detail, "Delete"))) return;
    await this.client.deleteWorld({ name });
    this.worldView.close();
    await this.catalog.refresh();
    this.world = undefined;
    document.title = "Orrery";
    history.replaceState(null, "", location.pathname);
    this.showCatalog();
  }

  private async deleteModel({ name }: ModelInfo): Promise<void> {
    const detail = "It leaves the server for everyone. This cannot be undone.";
    if (!(await confirm(`Delete the model ${name}?`, detail, "Delete"))) return;
    await this.client.deleteModel({ name });
    await this.catalog.refresh();
  }

  private async upload(files: NamedFile[], point?: PointerPosition): Promise<void> {
    if (!this.catalog.mayEditServer) throw new Error("your token does not allow it");
    const uploads = uploadsOf(files);
    for (const upload of uploads) {
      await attempt(`upload ${upload.filename}`, async () => {
        const model = await this.editor.upload(upload);
        await this.catalog.refresh();
        // A whole folder of models is more likely meant for the gallery than for this world.
        if (uploads.length === 1) this.place(model, point);
      });
    }
    if (uploads.length > 1) this.galleryToggle.set(true);
  }

  private place(model: ModelInfo, point?: PointerPosition): void {
    const { worldView, editor, catalog } = this;
    const { viewport } = worldView;
    const place = async () => {
      // A world that a link names is never made, because the link may be mistyped.
      if (this.world === undefined) await this.createWorld(FIRST_WORLD, "keep");
      const { entity, bounds } = await editor.place(
        this.world ?? "",
        model,
        viewport.rayThrough(point),
        viewport.controls,
      );
      worldView.select(entity);
      if (!model.builtin) viewport.flyTo(bounds);
      await catalog.refresh();
    };
    void attempt(`place ${model.name}`, () => this.placements.run(place));
  }

  private async toggleWalking(): Promise<void> {
    const { world, replica, viewport, isWalking } = this.worldView;
    if (world === undefined) return;
    if (isWalking) return this.worldView.open(world);
    const { target } = viewport.controls;
    // A player may cast no ray before it has an avatar.
    const spot = await spotAlong(this.client, world, viewport.rayThrough(), target).catch(() =>
      target.clone(),
    );
    if (this.worldView.replica === replica && this.world === world)
      this.worldView.open(world, spot);
  }

  private readonly galleryToggle = new Toggle(byId("toggle-gallery", "button"), (on) => {
    byId("gallery", "aside").hidden = !on;
  });

  private listenToButtons(): void {
    const { client, worldView } = this;
    const onClick = (id: string, what: string, act: () => Promise<unknown>) => {
      byId(id, "button").onclick = () => void attempt(what, act);
    };
    onClick("new-world", "create the world", async () => {
      const detail = "Its name may have letters, digits and - _ . ~";
      const input = { required: true };
      const name = await ask({ title: "New world", detail, accept: "Create", input });
      if (name) await this.createWorld(name, "fail");
    });
    onClick("delete-world", "delete the world", () => this.deleteWorld());
    onClick("clock", "set the world's clock", () => {
      const { world, clock } = worldView.replica ?? {};
      return client.setClock({ world, paused: clock?.pace !== 0 });
    });
    onClick("walk", "take an avatar", () => this.toggleWalking());
    onClick("remove", "remove it", async () => {
      const { replica, selected } = worldView;
      const detail = "It leaves the world for everyone, with all that is attached to it.";
      if (!replica || !(await confirm(`Remove ${selected}?`, detail, "Remove"))) return;
      await client.apply({
        world: replica.world,
        commands: { despawn: { entity: selected, ifPresent: true } },
      });
      worldView.forget(selected);
    });
    onClick("save-picture", "get its picture", async () => {
      const { replica, selected, viewport } = worldView;
      const seen = replica?.find(selected);
      if (replica && seen)
        await savePicture(client, seen, viewport.entities.rigOf(seen), replica.displayTime());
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
      const { world = this.world, ...rest } = readBookmark();
      if (world !== undefined) void this.open({ world, ...rest });
    });
    // Nobody sees a hidden tab, so it costs the server nothing.
    document.addEventListener("visibilitychange", () => {
      if (!document.hidden) return this.worldView.replica?.resume();
      this.worldView.replica?.suspend();
      this.picture.stop();
    });
    // After a menu or a slider has been used with the pointer, the arrows are the camera's again.
    let byPointer = false;
    addEventListener("pointerdown", () => (byPointer = true), true);
    addEventListener("keydown", () => (byPointer = false), true);
    addEventListener("change", ({ target }) => {
      const isChoice =
        target instanceof Element && target.matches("select, [type=range], [type=checkbox]");
      if (byPointer && isChoice) this.worldView.viewport.canvas.focus();
    });
  }
}
