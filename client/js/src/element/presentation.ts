import { isTemporary } from "../api/errors.js";
import { pause } from "../api/pacing.js";

const RETRY_MS = { passing: 1000, lasting: 4000 };

/** It keeps trying in the last two. After an "error", the same request will hardly do better. */
export type ViewState = "loading" | "showing" | "reconnecting" | "error";

/** What an <orrery-view> gives to that which it shows. */
export interface Stage {
  /** The element to fill. */
  readonly frame: HTMLElement;
  /** Aborts when the element is removed, or is to show something else. */
  readonly signal: AbortSignal;
  report(state: ViewState, message?: string): void;
}

/** Runs `show` again whenever it fails, and tells why meanwhile. */
export async function keepShowing(stage: Stage, show: () => Promise<void>): Promise<void> {
  while (!stage.signal.aborted) {
    try {
      return await show();
    } catch (error) {
      const passes = isTemporary(error);
      stage.report(passes ? "reconnecting" : "error", causeOf(error));
      await pause(passes ? RETRY_MS.passing : RETRY_MS.lasting, stage.signal);
    }
  }
}

/** The server's messages go on, after a semicolon, with advice for programmers. */
export function causeOf(error: unknown): string {
  return (error instanceof Error ? error.message : String(error)).split("; ")[0];
}
