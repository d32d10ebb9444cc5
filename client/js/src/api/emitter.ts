type Listener = (...values: never[]) => void;

/** `Events` gives the arguments of each event, by its name. */
export class Emitter<Events extends Record<keyof Events, unknown[]>> {
  private readonly listeners = new Map<keyof Events, Listener[]>();

  /** Returns a function that removes the listener. */
  on<Name extends keyof Events>(name: Name, listener: (...values: Events[Name]) => void) {
    const { listeners } = this;
    listeners.set(name, [...(listeners.get(name) ?? []), listener as unknown as Listener]);
    return (): void => {
      listeners.set(name, listeners.get(name)?.filter((each: unknown) => each !== listener) ?? []);
    };
  }

  /** What a listener throws is reported as uncaught, and stops neither the others nor the emitter. */
  protected emit<Name extends keyof Events>(name: Name, ...values: Events[Name]): void {
    for (const listener of this.listeners.get(name) ?? []) {
      try {
        listener(...(values as unknown[] as never[]));
      } catch (error) {
        queueMicrotask(() => {
          throw error;
        });
      }
    }
  }
}
