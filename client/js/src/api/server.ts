// A server, called through Connect and through its plain HTTP routes.

import { create, type MessageInitShape } from "@bufbuild/protobuf";
import {
  type Client,
  Code,
  ConnectError,
  createClient,
  type Interceptor,
} from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";

import type { Event } from "#proto/entity_pb";
import { type ModelInfo, ModelService } from "#proto/model_pb";
import { RenderService } from "#proto/render_pb";
import { SessionService } from "#proto/session_pb";
import { ListEventsRequestSchema, type World, WorldService } from "#proto/world_pb";
import { errorInBody, isError } from "./errors";

export interface Credentials {
  /** Empty if there is none. */
  readonly token: string;
  /** Resolves once there is another token to try. */
  renew(reason: string): Promise<void>;
}

/** The fields of UploadModelHeader that add a file's clips to a model. */
export interface ClipUpload {
  addClips?: boolean;
  clipName?: string;
  jointMap?: Record<string, string>;
}

export class Server {
  readonly models: Client<typeof ModelService>;
  readonly worlds: Client<typeof WorldService>;
  readonly sessions: Client<typeof SessionService>;
  readonly pictures: Client<typeof RenderService>;
  /** Of all Subscribe streams so far, as they came over the wire. */
  updateBytes = 0;

  constructor(
    private readonly base: URL,
    private readonly credentials: Credentials,
  ) {
    const transport = createConnectTransport({
      baseUrl: base.href,
      useBinaryFormat: true,
      interceptors: [this.authorize],
      fetch: this.fetchCall,
    });
    this.models = createClient(ModelService, transport);
    this.worlds = createClient(WorldService, transport);
    this.sessions = createClient(SessionService, transport);
    this.pictures = createClient(RenderService, transport);
  }

  listWorlds(): Promise<World[]> {
    return allPages(
      (pageToken) => this.worlds.listWorlds({ pageToken }),
      (page) => page.worlds,
    );
  }

  listModels(): Promise<ModelInfo[]> {
    return allPages(
      (pageToken) => this.models.listModels({ pageToken }),
      (page) => page.models,
    );
  }

  /** The events of a span of a world's history, from every page. */
  listEvents(request: MessageInitShape<typeof ListEventsRequestSchema>): Promise<Event[]> {
    const first = create(ListEventsRequestSchema, request);
    return allPages(
      (pageToken) => this.worlds.listEvents({ ...first, pageToken }),
      (page) => page.events,
    );
  }

  /** One of a model's files. With a `hash` in the query, the browser caches it for good. */
  async modelFile(model: string, file: string, query: Record<string, string>): Promise<Blob> {
    const url = this.modelUrl([model, file], query);
    const response = await fetch(url, { headers: this.authorization() });
    if (!response.ok) throw errorInBody(response.status, await response.text());
    return response.blob();
  }

  /** A browser cannot stream a call's requests, and only XMLHttpRequest reports progress. */
  upload(
    name: string,
    filename: string,
    body: Blob,
    progress: (share: number) => void,
    { addClips, clipName, jointMap }: ClipUpload = {},
  ) {
    const query = {
      ...(filename && { filename }),
      ...(addClips && { addClips: "true" }),
      ...(clipName && { clipName }),
      ...(jointMap && { jointMap: JSON.stringify(jointMap) }),
    };
    return new Promise<void>((resolve, reject) => {
      const request = new XMLHttpRequest();
      request.open("PUT", this.modelUrl([name], query));
      for (const header of this.authorization()) request.setRequestHeader(...header);
      // Behind a proxy without TLS, only this shows the server that its own page is calling.
      request.setRequestHeader("Connect-Protocol-Version", "1");
      request.upload.onprogress = (event) => progress(event.loaded / event.total);
      request.onerror = () => reject(new ConnectError("the upload was cut off", Code.Unavailable));
      request.onload = () => {
        if (request.status === 200) resolve();
        else reject(errorInBody(request.status, request.responseText));
      };
      request.send(body);
    });
  }

  private modelUrl(path: string[], query: Record<string, string>): URL {
    const pairs = Object.entries(query).map((pair) => pair.map(encodeURIComponent).join("="));
    const url = new URL(`v1/models/${path.map(encodeURIComponent).join("/")}`, this.base);
    url.search = pairs.join("&");
    return url;
  }

  private authorization(): [string, string][] {
    const { token } = this.credentials;
    return token ? [["Authorization", `Bearer ${token}`]] : [];
  }

  // A stream reports its errors later, and whoever reads it opens it again.
  private readonly authorize: Interceptor = (next) => async (request) => {
    for (;;) {
      const { token } = this.credentials;
      for (const header of this.authorization()) request.header.set(...header);
      try {
        return await next(request);
      } catch (error) {
        if (request.stream || !isError(error, Code.Unauthenticated)) throw error;
        if (token === this.credentials.token) await this.credentials.renew(error.rawMessage);
      }
    }
  };

  private readonly fetchCall: typeof fetch = async (input, init) => {
    const method = typeof input === "string" ? input.split("/").at(-1) : "";
    // CloseSession has to outlive a page that is closing.
    const response = await fetch(input, { ...init, keepalive: method === "CloseSession" });
    if (method !== "Subscribe" || !response.body) return response;
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform: (chunk, output) => {
        this.updateBytes += chunk.length;
        output.enqueue(chunk);
      },
    });
    return new Response(response.body.pipeThrough(counter), response);
  };
}

async function allPages<Page extends { nextPageToken: string }, Item>(
  read: (token: string) => Promise<Page>,
  itemsOf: (page: Page) => Item[],
): Promise<Item[]> {
  const items: Item[] = [];
  let token = "";
  do {
    const page = await read(token);
    items.push(...itemsOf(page));
    token = page.nextPageToken;
  } while (token);
  return items;
}
