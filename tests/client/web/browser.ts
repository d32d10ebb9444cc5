// The viewer in Chromium, as a user has it.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { type Browser, chromium, type Page } from "playwright-core";
import { PNG } from "pngjs";

import { PATIENCE_MS } from "../js/eventually";

const USUAL_SIZE = { width: 900, height: 560 };
/** For a world that runs, each of whose frames has to be drawn in software. */
export const SMALL_SIZE = { width: 480, height: 300 };

export function launch(): Promise<Browser> {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const executablePath =
    process.env.ORRERY_CHROMIUM ??
    folders.map((folder) => join(folder, "chromium")).find((path) => existsSync(path));
  assert.ok(executablePath, "install chromium, or name a browser in ORRERY_CHROMIUM");
  const args = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-quic"];
  return chromium.launch({ executablePath, args });
}

export class Viewer {
  /** Exceptions, shader errors, breaches of the page's policy and requests to other hosts. */
  private readonly faults: string[] = [];

  static async open(
    browser: Browser,
    url: URL,
    bookmark = "",
    viewport = USUAL_SIZE,
  ): Promise<Viewer> {
    const viewer = Viewer.of(await browser.newPage({ viewport, reducedMotion: "reduce" }), url);
    await viewer.page.goto(`${url.href}#${bookmark}`);
    return viewer;
  }

  /** Of a page that may ask only these servers for anything. */
  static of(page: Page, ...servers: URL[]): Viewer {
    return new Viewer(
      page,
      servers.map(({ origin }) => origin),
    );
  }

  private constructor(
    readonly page: Page,
    origins: string[],
  ) {
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => this.faults.push(error.message));
    page.on("console", (message) => {
      const isRefusedCall = /^(Failed to load resource|WebSocket connection)/.test(message.text());
      if (message.type() === "error" && !isRefusedCall) this.faults.push(message.text());
    });
    page.on("request", (request) => {
      if (!origins.includes(new URL(request.url()).origin)) this.faults.push(request.url());
    });
  }

  /** Waits until an element that matches shows this text. */
  async shows(selector: string, text: string | RegExp, state?: "attached"): Promise<void> {
    try {
      await this.page.locator(selector, { hasText: text }).first().waitFor({ state });
    } catch (cause) {
      const seen = await this.page.locator("body").innerText();
      throw new Error(`${selector} lacks ${text}:\n${seen}\n${this.faults.join("\n")}`, { cause });
    }
  }

  /** The same for the card of counts, which a small window hides. */
  counts(selector: string, text: string | RegExp): Promise<void> {
    return this.shows(selector, text, "attached");
  }

  click(button: string): Promise<void> {
    return this.page.getByRole("button", { name: button, exact: true }).click();
  }

  /** Presses a button of the open dialog. */
  answer(button: string): Promise<void> {
    return this.page.getByRole("dialog").getByRole("button", { name: button }).click();
  }

  async giveToken(token: string): Promise<void> {
    await this.page.locator("dialog[open] #answer").fill(token);
    await this.page.keyboard.press("Enter");
  }

  async box(selector: string) {
    const box = await this.page.locator(selector).first().boundingBox();
    assert.ok(box, `${selector} is not shown`);
    return box;
  }

  /** Waits until the world and its models have come, and are drawn. */
  async settles(): Promise<void> {
    await this.page.locator("#canvas[aria-busy=false]").waitFor();
  }

  /** Of a canvas alone, without what floats over it. */
  async picture(selector = "#canvas"): Promise<PNG> {
    const hide = (visibility: string) =>
      this.page.locator(".card, #keys, #label").evaluateAll((elements, value) => {
        for (const { style } of elements) style.visibility = value;
      }, visibility);
    await hide("hidden");
    const clip = (await this.page.locator(selector).boundingBox()) ?? undefined;
    const picture = PNG.sync.read(await this.page.screenshot({ clip, caret: "initial" }));
    await hide("");
    return picture;
  }

  /** Onto the canvas, by name and content. */
  async drop(files: Record<string, Buffer | string>, clientX = 450, clientY = 330): Promise<void> {
    const contents = Object.entries(files).map(([name, content]) => ({
      name,
      base64: Buffer.from(content).toString("base64"),
    }));
    const dataTransfer = await this.page.evaluateHandle((list) => {
      const transfer = new DataTransfer();
      for (const { name, base64 } of list) {
        const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
        transfer.items.add(new File([bytes], name));
      }
      return transfer;
    }, contents);
    await this.page.dispatchEvent("#canvas", "drop", { dataTransfer, clientX, clientY });
  }

  async close(): Promise<void> {
    await this.page.close();
    assert.deepEqual(this.faults, []);
  }
}
