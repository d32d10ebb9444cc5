// The server's models, as thumbnails that the server draws. One plays while the pointer is on it.

import type { Client } from "@orrery/client";
import { Queue } from "@orrery/client/internal";
import type { ModelInfo } from "@orrery/client/v1";

import { byId, element } from "./dom";
import { explain } from "./explain";
import { counted } from "./format";

/** The type under which a dragged card carries its model's name. */
export const MODEL_DRAG_TYPE = "application/x-orrery-model";

const THUMBNAIL_PIXELS = "192";

export interface GalleryListener {
  onChoose(model: ModelInfo): void;
  onDelete(model: ModelInfo): void;
}

interface Card {
  model: ModelInfo;
  item: HTMLLIElement;
  image: HTMLImageElement;
  /** Object URLs, by the file's name. */
  pictures: Map<string, Promise<string>>;
}

export class Gallery {
  private readonly list = byId("models", "ul");
  private readonly filter = byId("gallery-filter", "input");
  private readonly downloads = new Queue();
  private cards: Card[] = [];
  private readonly visibility = new IntersectionObserver((entries) => {
    const seen = entries.filter((entry) => entry.isIntersecting).map((entry) => entry.target);
    for (const card of this.cards) if (seen.includes(card.item)) void this.showPicture(card);
  });

  constructor(
    private readonly client: Client,
    private readonly listener: GalleryListener,
  ) {
    this.filter.oninput = () => this.applyFilter();
  }

  /** Uploads come first, then what has clips. */
  show(models: ModelInfo[]): void {
    const rank = (model: ModelInfo) => (model.builtin ? (model.clips.length > 0 ? 1 : 2) : 0);
    const keyOf = ({ name, hash }: ModelInfo) => `${name} ${hash}`;
    const old = new Map(this.cards.map((card) => [keyOf(card.model), card]));
    if (models.length === old.size && models.every((model) => old.has(keyOf(model)))) return;

    this.cards = [...models]
      .sort((a, b) => rank(a) - rank(b))
      .map((model) => old.get(keyOf(model)) ?? this.makeCard(model));
    for (const model of models) old.delete(keyOf(model));
    for (const { item, pictures } of old.values()) {
      this.visibility.unobserve(item);
      for (const url of pictures.values()) void url.then((each) => URL.revokeObjectURL(each));
    }
    this.list.replaceChildren(...this.cards.map(({ item }) => item));
    this.applyFilter();
  }

  private applyFilter(): void {
    const wanted = this.filter.value.trim().toLowerCase();
    for (const { item, model } of this.cards)
      item.hidden = !model.name.toLowerCase().includes(wanted);
  }

  private makeCard(model: ModelInfo): Card {
    const { name, clips, triangles } = model;
    const image = element("img", { alt: "" });
    const size = counted(triangles, "triangle");
    const button = element(
      "button",
      {
        className: "model",
        draggable: true,
        title: [name, size, ...clips.map((clip) => clip.name)].join("\n"),
      },
      image,
      element("strong", {}, name),
      element("small", {}, clips.length > 0 ? counted(clips.length, "clip") : size),
    );
    const card: Card = { model, image, item: element("li", {}, button), pictures: new Map() };
    button.dataset.needs = "place";
    if (!model.builtin) card.item.append(this.deleteButton(model));
    button.onclick = () => this.listener.onChoose(model);
    button.ondragstart = (event) => event.dataTransfer?.setData(MODEL_DRAG_TYPE, name);
    card.item.onpointerenter = card.item.onpointerleave = () => void this.showPicture(card);
    this.visibility.observe(card.item);
    return card;
  }

  private deleteButton(model: ModelInfo): HTMLButtonElement {
    const onclick = () => this.listener.onDelete(model);
    const button = element(
      "button",
      { className: "quiet", ariaLabel: `Delete ${model.name}`, onclick },
      "×",
    );
    button.dataset.needs = "server";
    return button;
  }

  private async showPicture(card: Card): Promise<void> {
    const plays = () => card.model.clips.length > 0 && card.item.matches(":hover");
    const still = await this.picture(card, "thumbnail.webp");
    if (still) card.image.src = still;
    const moving = plays() && (await this.picture(card, "preview.webp"));
    if (moving && plays()) card.image.src = moving;
  }

  /** Empty if it cannot be had. It is then asked for again next time. */
  private picture({ model, pictures, item }: Card, file: string): Promise<string> {
    const clip = file === "preview.webp" ? previewClip(model) : undefined;
    const query = { width: THUMBNAIL_PIXELS, hash: model.hash, clip: clip ?? "" };
    const download = async () => {
      try {
        return URL.createObjectURL(await this.client.fetchModelFile(model.name, file, query));
      } catch (error) {
        pictures.delete(file);
        const caption = item.querySelector("small");
        if (caption) Object.assign(caption, { textContent: "No picture", title: explain(error) });
        return "";
      }
    };
    const url = pictures.get(file) ?? this.downloads.run(download);
    pictures.set(file, url);
    return url;
  }
}

/** The clip that shows a model best: its walk, if it has one. */
export function previewClip({ clips }: ModelInfo): string | undefined {
  return (clips.find(({ name }) => /walk/i.test(name)) ?? clips.at(0))?.name;
}
