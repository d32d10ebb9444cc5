import { fromBinary, fromJsonString, toJson, type Message } from "@bufbuild/protobuf";

import { type EnvironmentInfo, EnvironmentInfoSchema } from "#proto/environment_pb";
import {
  ModelFormat,
  type ModelInfo,
  ModelInfoSchema,
  UploadModelHeaderSchema,
} from "#proto/model_pb";
import { RigSchema } from "#proto/rig_pb";
import {
  Calls,
  type SubscribeRequestInput,
  type UploadModelHeaderInput,
} from "../../generated/calls.js";
import { Rig } from "../anim/rig.js";
import { Replica, type ReplicaOptions } from "../replica/replica.js";
import { Caller, type ClientOptions } from "./caller.js";
import { authorization } from "./channel.js";
import { errorInBody, transportError, unreachable } from "./errors.js";
import { toMessage } from "./short_forms.js";

const MAX_CACHED_RIGS = 256;

/** A URL's parameters. A list is joined with commas, as a vector is. */
export type UrlParameters = Record<
  string,
  string | number | boolean | readonly number[] | undefined
>;

/** The fields of UploadModelHeader that a URL can hold. `uploadModelStream` takes them all. */
export type UploadOptions = Omit<
  Exclude<UploadModelHeaderInput, Message>,
  "name" | "markers" | "sizeBytes"
> & {
  /** Told the share that has been sent, from 0 to 1. Only a browser knows it. */
  onProgress?: (share: number) => void;
};

/** A server's HTTP port. Each method of the API is a function here, such as `createWorld`. */
export class Client extends Calls {
  /** By the model's hash, least recently used first. */
  private readonly rigs = new Map<string, Promise<Rig>>();

  /** In a page, `url` may be relative. Behind a proxy it may have a path. */
  constructor(url: string | URL = "http://127.0.0.1:8080", options: ClientOptions = {}) {
    const base = new URL(url, typeof location === "undefined" ? undefined : location.href);
    if (!/^https?:$/.test(base.protocol)) {
      throw new TypeError(
        `a server's address starts with http:// or https://, unlike ${String(url)}`,
      );
    }
    base.search = base.hash = "";
    if (!base.pathname.endsWith("/")) base.pathname += "/";
    super(new Caller(base, options));
  }

  /** It ends in a slash. */
  get url(): URL {
    return this.caller.url;
  }

  /** Empty if there is none. A new one holds from the next call on. */
  get token(): string {
    return this.caller.token;
  }

  set token(token: string) {
    this.caller.token = token;
  }

  /**
   * Whether streams now share a WebSocket.
   * @internal
   */
  get hasSocket(): boolean {
    return this.caller.hasSocket;
  }

  /**
   * Of all Subscribe streams so far.
   * @internal
   */
  get updateBytes(): number {
    return this.caller.updateBytes;
  }

  /** Resolves once the replica holds the whole view. `streamUpdates` gives the raw stream. */
  subscribe(request: SubscribeRequestInput, options: ReplicaOptions = {}): Promise<Replica> {
    return this.caller.retrying(true, async () => {
      const replica = new Replica(this, request, { waitForServer: false, ...options });
      await replica.ready;
      return replica;
    });
  }

  /**
   * Gives up a WebSocket that has fallen silent. Its streams break, and open another.
   * @internal
   */
  dropSocket(): void {
    this.caller.dropSocket();
  }

  /** GET of one of the server's routes, such as "v1/worlds/demo/snapshot.png". Errors are thrown. */
  fetch(path: string, query: UrlParameters = {}, signal?: AbortSignal): Promise<Response> {
    const url = this.urlOf(path, query);
    return this.caller.retrying(
      true,
      (token) => send(url, { headers: authorization(token), signal }),
      signal,
    );
  }

  /** One of a model's files. With a `hash` in the query, a browser caches it for good. */
  async fetchModelFile(model: string, file: string, query: UrlParameters = {}): Promise<Blob> {
    return (await this.fetch(`v1/models/${encodeURIComponent(model)}/${file}`, query)).blob();
  }

  /** Adds a model from a file's bytes, or a zip's. */
  async uploadModel(
    name: string,
    file: Blob | Uint8Array | ArrayBuffer | string,
    { onProgress, ...header }: UploadOptions = {},
  ): Promise<ModelInfo> {
    const query = toJson(
      UploadModelHeaderSchema,
      toMessage(UploadModelHeaderSchema, header),
    ) as UrlParameters;
    if (query.jointMap) query.jointMap = JSON.stringify(query.jointMap);
    const url = this.urlOf(`v1/models/${encodeURIComponent(name)}`, query);
    const answer = await this.put(url, file, onProgress);
    return fromJsonString(ModelInfoSchema, answer, { ignoreUnknownFields: true });
  }

  /** Adds an environment from the bytes of a Radiance .hdr file. */
  async uploadEnvironment(
    name: string,
    file: Blob | Uint8Array | ArrayBuffer,
  ): Promise<EnvironmentInfo> {
    const answer = await this.put(
      this.urlOf(`v1/environments/${encodeURIComponent(name)}`, {}),
      file,
    );
    return fromJsonString(EnvironmentInfoSchema, answer, { ignoreUnknownFields: true });
  }

  /** A model's skeleton and clips, for posing. `hash` is an entity's `modelHash`. */
  loadRig(model: string, hash: string): Promise<Rig> {
    const { rigs } = this;
    const rig = rigs.get(hash) ?? this.downloadRig(model, hash);
    rigs.delete(hash);
    rigs.set(hash, rig);
    if (rigs.size > MAX_CACHED_RIGS) rigs.delete([...rigs.keys()][0]);
    rig.catch(() => rigs.delete(hash));
    return rig;
  }

  private put(
    url: URL,
    file: Blob | Uint8Array | ArrayBuffer | string,
    onProgress?: (share: number) => void,
  ): Promise<string> {
    const body = new Blob([file as BlobPart]);
    return this.caller.retrying(false, async (token) => {
      // Behind a proxy without TLS, only this header shows the server that its own page is calling.
      const headers: [string, string][] = [
        ...authorization(token),
        ["Connect-Protocol-Version", "1"],
      ];
      return onProgress && typeof XMLHttpRequest !== "undefined"
        ? putWithProgress(url, headers, body, onProgress)
        : (await send(url, { method: "PUT", headers, body })).text();
    });
  }

  private async downloadRig(name: string, hash: string): Promise<Rig> {
    const pieces: BlobPart[] = [];
    for await (const { data } of this.downloadModel({ name, hash, format: ModelFormat.RIG })) {
      pieces.push(data.slice());
    }
    return new Rig(fromBinary(RigSchema, new Uint8Array(await new Blob(pieces).arrayBuffer())));
  }

  /** A leading slash stays under the client's path, and the token never goes to another host. */
  private urlOf(path: string, query: UrlParameters): URL {
    const url = new URL(`./${path.replace(/^\/+/, "")}`, this.url);
    for (const [name, value] of Object.entries(query)) {
      if (value !== undefined) url.searchParams.append(name, String(value));
    }
    return url;
  }
}

async function send(url: URL, init: RequestInit): Promise<Response> {
  try {
    const response = await fetch(url, init);
    if (response.ok) return response;
    throw errorInBody(await response.text(), response.status);
  } catch (error) {
    throw transportError(error, init.signal ?? undefined);
  }
}

function putWithProgress(
  url: URL,
  headers: [string, string][],
  body: Blob,
  onProgress: (share: number) => void,
): Promise<string> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("PUT", url);
    for (const header of headers) request.setRequestHeader(...header);
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onerror = () => reject(unreachable());
    request.onload = () => {
      if (request.status === 200) resolve(request.responseText);
      else reject(errorInBody(request.responseText, request.status));
    };
    request.send(body);
  });
}
