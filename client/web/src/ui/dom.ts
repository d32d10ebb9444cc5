// Names and messages only ever become text nodes, so none is read as markup.

type Tags = HTMLElementTagNameMap;

/** An element of index.html. */
export function byId<Tag extends keyof Tags>(id: string, tag: Tag): Tags[Tag] {
  const found = document.getElementById(id);
  if (found?.localName !== tag) throw new Error(`the page has no ${tag} #${id}`);
  return found as Tags[Tag];
}

export function element<Tag extends keyof Tags>(
  tag: Tag,
  properties: Partial<Tags[Tag]> = {},
  ...children: (Node | string)[]
): Tags[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Leaves the same text alone, so that it can be selected, and is not read out again. */
export function setText(target: Element, text: string): void {
  if (target.textContent !== text) target.textContent = text;
}

/** Each option is a value and its label. A menu that is unchanged stays open. */
export function setOptions(select: HTMLSelectElement, options: string[][], chosen: string): void {
  const key = JSON.stringify([options, chosen]);
  if (select.dataset.options === key) return;
  select.dataset.options = key;
  select.replaceChildren(...options.map(([value, label]) => new Option(label, value)));
  select.value = chosen;
}

/** A button that stays down. */
export class Toggle {
  constructor(
    private readonly button: HTMLButtonElement,
    private readonly onChange: (on: boolean) => void,
  ) {
    button.onclick = () => this.set(!this.on);
  }

  get on(): boolean {
    return this.button.getAttribute("aria-pressed") === "true";
  }

  set(on: boolean): void {
    if (on === this.on) return;
    this.show(on);
    this.onChange(on);
  }

  /** Without calling `onChange`. */
  show(on: boolean): void {
    if (on !== this.on) this.button.setAttribute("aria-pressed", String(on));
  }
}
