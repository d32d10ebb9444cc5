// Whatever is dragged onto the page: files, folders, or a card from the gallery.

import type { PointerPosition } from "@orrery/client/three";

import type { NamedFile } from "../edit/uploads";
import { byId } from "./dom";
import { MODEL_DRAG_TYPE } from "./gallery";
import { showFailure } from "./toasts";

/** `point` is absent unless the drop was on the world. */
export interface DropListener {
  onFiles(files: NamedFile[], point?: PointerPosition): void;
  onModel(name: string, point: PointerPosition): void;
}

export function listenForDrops(listener: DropListener): void {
  const hint = byId("drop-hint", "p");
  const canvas = byId("canvas", "canvas");
  const isWelcome = ({ dataTransfer }: DragEvent) =>
    ["Files", MODEL_DRAG_TYPE].some((type) => dataTransfer?.types.includes(type));

  addEventListener("dragover", (event) => {
    if (!isWelcome(event)) return;
    event.preventDefault();
    hint.hidden = false;
  });
  addEventListener("dragleave", (event) => (hint.hidden ||= !event.relatedTarget));
  addEventListener("dragend", () => (hint.hidden = true));
  addEventListener("drop", (event) => {
    if (!event.dataTransfer || !isWelcome(event)) return;
    event.preventDefault();
    hint.hidden = true;
    const point = event.target === canvas ? event : undefined;
    const model = event.dataTransfer.getData(MODEL_DRAG_TYPE);
    if (model) {
      if (point) listener.onModel(model, point);
      return;
    }
    filesIn(event.dataTransfer).then(
      (files) => listener.onFiles(files, point),
      showFailure("read what was dropped"),
    );
  });

  const chooser = byId("upload-files", "input");
  byId("upload", "button").onclick = () => chooser.click();
  chooser.onchange = () => {
    const files = [...(chooser.files ?? [])].map((file) => ({ path: file.name, file }));
    chooser.value = "";
    if (files.length > 0) listener.onFiles(files);
  };
}

/** The items are only there until the event has been handled, so all are taken at once. */
async function filesIn({ items }: DataTransfer): Promise<NamedFile[]> {
  const found = [...items].map(async (item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (entry?.isDirectory) return filesUnder(entry);
    return file ? [{ path: file.name, file }] : [];
  });
  return (await Promise.all(found)).flat();
}

async function filesUnder(entry: FileSystemEntry): Promise<NamedFile[]> {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) {
    const file = await new Promise<File>((...settle) =>
      (entry as FileSystemFileEntry).file(...settle),
    );
    return [{ path: entry.fullPath.slice(1), file }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const files: NamedFile[] = [];
  for (;;) {
    const children = await new Promise<FileSystemEntry[]>((...settle) =>
      reader.readEntries(...settle),
    );
    if (children.length === 0) return files;
    for (const child of children) files.push(...(await filesUnder(child)));
  }
}
