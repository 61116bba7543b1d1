#!/usr/bin/env node
// An llmhost adapter for a chat-completions provider: text, reasoning and function tools.

import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { serve, unary } from "./llmhost-plugin.mjs";

/** @import { ServerWritableStream } from "@grpc/grpc-js" */
/** @import { Block, ChatEvent, ChatUsage, Message, Request, RouteSettings, StreamRequest, Tool } from "./types.js" */

const NAME = "node-chat";
const BASE_URL = "https://api.example.com/v1";
const MAX_EVENT_LENGTH = 32 << 20;
const STATUS_CODES = new Map([[401, "AUTH"], [402, "QUOTA"], [403, "AUTH"], [408, "TIMEOUT"], [429, "RATE_LIMIT"]]);
const ERROR_CODES = new Map([["insufficient_quota", "QUOTA"], ["context_length_exceeded", "CONTEXT_WINDOW_EXCEEDED"]]);
const FINISHES = new Map([["stop", "STOP"], ["tool_calls", "TOOL_CALLS"], ["length", "MAX_TOKENS"]]);

/** Ends an attempt. The facts are further fields of the Failure message. */
class Failure extends Error {
  /** @param {string} code @param {string} message @param {object} facts */
  constructor(code, message, facts = {}) {
    super(message);
    this.facts = { code, ...facts };
  }
}

/** @param {string} code @param {string} what */
const refuse = (code, what) => new Failure(code, `${NAME} cannot send ${what}`, { origin: "ORIGIN_PLUGIN" });

/** @param {Block} block */
function textOf({ content = "text", text = "" }) {
  if (content !== "text") throw refuse("UNSUPPORTED_CONTENT", `a block of the kind ${content}`);
  return text;
}

/** @param {Message} message @returns {object[]} */
function encodeMessage({ role, blocks }) {
  const results = [], calls = [];
  let content = "", reasoning = "";
  for (const block of blocks) {
    const { toolResult: result, toolCall: call } = block;
    if (result) results.push({ role: "tool", tool_call_id: result.callId, content: result.blocks.map(textOf).join("") });
    else if (call && !call.freeForm) calls.push({ id: call.id, type: "function", function: { name: call.name, arguments: call.arguments || "{}" } });
    else if (block.content === "reasoning") reasoning += block.reasoning;
    else content += textOf(block);
  }
  if (results.length === blocks.length) return results;
  const rest = { reasoning_content: reasoning || undefined, tool_calls: calls.length ? calls : undefined };
  return [...results, { role: role.replace("ROLE_", "").toLowerCase(), content, ...rest }];
}

/** @param {Tool} tool */
function encodeTool({ kind, name, description, schemaJson, strict }) {
  if (kind !== "TOOL_KIND_FUNCTION") throw refuse("UNSUPPORTED_OPTION", `the tool ${name}, which is not a function`);
  const parameters = JSON.parse(schemaJson?.toString() || '{"type":"object"}');
  return { type: "function", function: { name, description, parameters, strict } };
}

/** @param {Request} request */
function encode({ model, messages, tools, toolChoice, responseFormat, temperature, topP, maxTokens, stop, reasoningEffort }) {
  if (reasoningEffort) throw refuse("UNSUPPORTED_REASONING_EFFORT", "reasoning_effort");
  if (responseFormat) throw refuse("UNSUPPORTED_OPTION", "response_format");
  if (toolChoice?.single || (toolChoice?.mode ?? "TOOL_MODE_AUTO") !== "TOOL_MODE_AUTO") throw refuse("UNSUPPORTED_OPTION", "tool_choice");
  return JSON.stringify({
    model, temperature, top_p: topP, max_tokens: maxTokens, stream: true, stream_options: { include_usage: true },
    messages: messages.flatMap(encodeMessage),
    tools: tools.length ? tools.map(encodeTool) : undefined,
    stop: stop.length ? stop : undefined,
  });
}

/** Reads an error response or, without a status, an error event. @param {string} body */
function classify(body, status = 0, retryAfter = "") {
  /** @type {ChatEvent["error"]} */
  let error;
  try {
    error = JSON.parse(body).error;
  } catch {
    // A proxy's page, say, which is then the message.
  }
  const code = ERROR_CODES.get(error?.code ?? "") ?? STATUS_CODES.get(status) ?? (status >= 300 && status < 500 ? "INVALID_REQUEST" : "SERVER");
  const providerRetryAfterMs = /^\d{1,9}$/.test(retryAfter) ? Number(retryAfter) * 1000 : 0;
  return new Failure(code, error?.message || body || `HTTP ${status}`, { status, providerRetryAfterMs });
}

/** Yields, for each read, the data of the server-sent events that it completes. @param {AsyncIterable<string>} body */
async function* events(body) {
  const { createParser } = await import("eventsource-parser");
  /** @type {string[]} */
  const ready = [];
  const parser = createParser({ onEvent: ({ data }) => data && ready.push(data) });
  let pending = 0;
  for await (const text of body) {
    parser.feed(text);
    pending = ready.length ? 0 : pending + text.length;
    if (pending > MAX_EVENT_LENGTH) throw new Failure("MALFORMED_RESPONSE", "an event is over 32 MiB");
    yield ready.splice(0);
  }
}

/** Turns the provider's events into chunks. */
class Answer {
  /** @type {Map<string, number>} */
  blocks = new Map();
  /** @type {ChatUsage | undefined} */
  usage;
  reason = "";

  /** @param {string} key @param {string} delta @param {string | undefined} text @param {object} start */
  *write(key, delta, text, start) {
    const index = this.blocks.get(key) ?? this.blocks.size;
    if (!this.blocks.has(key)) yield { blockStart: { index, ...start } };
    this.blocks.set(key, index);
    if (!text) return;
    if (typeof text !== "string") throw new TypeError("a delta is not text");
    this.reason = ""; // A reason vouches only for what came before it.
    yield { [delta]: { index, text } };
  }

  /** @param {string} data @returns {Generator<object>} */
  *read(data) {
    /** @type {ChatEvent} */
    const event = JSON.parse(data);
    if (event.error) throw classify(data);
    this.usage = event.usage ?? this.usage;
    const { delta, finish_reason } = event.choices?.[0] ?? {};
    if (delta?.reasoning_content) yield* this.write("reasoning", "reasoningDelta", delta.reasoning_content, { kind: "BLOCK_KIND_REASONING" });
    if (delta?.content) yield* this.write("text", "textDelta", delta.content, { kind: "BLOCK_KIND_TEXT" });
    for (const call of delta?.tool_calls ?? []) {
      const start = { kind: "BLOCK_KIND_TOOL_CALL", toolCallId: call.id, toolName: call.function?.name };
      yield* this.write(`call ${call.index}`, "toolCallDelta", call.function?.arguments, start);
    }
    this.reason = finish_reason || this.reason;
  }

  *end() {
    const { reason, usage } = this;
    if (!reason) throw new Failure("TRANSPORT", "the stream ended before its finish_reason");
    if (!FINISHES.has(reason)) throw new Failure(reason === "content_filter" ? "CONTENT_BLOCKED" : "SERVER", `the provider stopped with ${reason}`);
    if (!this.blocks.size && reason !== "length") throw new Failure("EMPTY_RESPONSE", "the provider answered with nothing");
    for (const index of this.blocks.values()) yield { blockEnd: { index } };
    if (usage) {
      const cached = usage.prompt_tokens_details?.cached_tokens ?? 0;
      yield { usage: { inputTokens: (usage.prompt_tokens ?? 0) - cached, cacheReadTokens: cached, outputTokens: usage.completion_tokens } };
    }
    yield { finish: { reason: `FINISH_REASON_${FINISHES.get(reason)}`, providerReason: reason } };
  }
}

/** Yields batches of chunks. @param {string} url @param {StreamRequest} call @param {AbortSignal} signal */
async function* attempt(url, { request, credential }, signal) {
  const body = encode(request), key = credential?.secret ?? "";
  if (/[^ -~]/.test(key)) throw new Failure("INVALID_CREDENTIAL", "the key cannot go in a header", { origin: "ORIGIN_PLUGIN" });
  const headers = { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) };
  // Not fetch, which has timeouts of its own and follows redirects.
  const client = url.startsWith("https:") ? https : http;
  /** @type {http.IncomingMessage} */
  const response = await new Promise((resolve, reject) => client.request(url, { method: "POST", headers, signal }, resolve).on("error", reject).end(body));
  response.setEncoding("utf8");
  yield [{ responseInfo: { requestId: response.headers["x-request-id"] } }];
  if (response.statusCode !== 200) {
    let text = "";
    for await (const piece of response) if ((text += piece).length > 1 << 20) break;
    throw classify(text, response.statusCode, response.headers["retry-after"]);
  }
  const answer = new Answer();
  for await (const batch of events(response)) {
    const done = batch.indexOf("[DONE]");
    yield (done < 0 ? batch : batch.slice(0, done)).flatMap((data) => [...answer.read(data)]);
    if (done >= 0) break;
  }
  yield [...answer.end()];
}

/** @param {unknown} error @param {string | undefined} key */
function errorFinish(error, key) {
  const unparsed = error instanceof SyntaxError || error instanceof TypeError;
  // A SyntaxError quotes a piece of the event, which could be half a key.
  const { message, facts } = error instanceof Failure ? error
    : unparsed ? new Failure("MALFORMED_RESPONSE", "an event does not parse") : new Failure("TRANSPORT", String(error));
  const safe = key ? message.replaceAll(key, "[redacted]") : message;
  return { finish: { reason: "FINISH_REASON_ERROR", failure: { ...facts, message: safe.slice(0, 2000).toWellFormed() } } };
}

class Adapter {
  /** @type {Map<string, string>} */
  endpoints = new Map();

  /** @param {RouteSettings} settings */
  addRoute({ route, settingsJson }) {
    const { baseURL = BASE_URL, ...unknown } = JSON.parse(settingsJson || "{}");
    const [key] = Object.keys(unknown);
    if (key !== undefined) return { route, problem: { key, message: "unknown key; the only setting is baseURL" } };
    if (typeof baseURL !== "string" || !/^https?:\/\/[^?#]+$/.test(baseURL) || !URL.canParse(baseURL)) {
      return { route, problem: { key: "baseURL", message: "must be an http or https address with no query" } };
    }
    this.endpoints.set(route, `${baseURL.replace(/\/$/, "")}/chat/completions`);
    return { route, providerRetryPolicy: { maxRetries: 3, initialDelayMs: 250 } };
  }

  /** @param {ServerWritableStream<StreamRequest, object>} call */
  async stream(call) {
    const abort = new AbortController(), { signal } = abort;
    call.on("cancelled", () => abort.abort());
    try {
      const url = this.endpoints.get(call.request.route);
      if (!url) throw new Failure("NO_ADAPTER", `${call.request.route} is not configured`, { origin: "ORIGIN_PLUGIN" });
      for await (const chunks of attempt(url, call.request, signal)) {
        if (!call.write({ chunks })) await once(call, "drain", { signal });
      }
    } catch (error) {
      call.write({ chunks: [errorFinish(error, call.request.credential?.secret)] });
    }
    call.end();
  }
}

const adapter = new Adapter();
const offer = { route: NAME, keyEnv: "NODE_CHAT_API_KEY", defaultModel: "default", baseUrl: BASE_URL };
serve(NAME, {
  Describe: unary(() => ({ name: NAME, version: "0.1.0", roles: ["PLUGIN_ROLE_ADAPTER"], offers: [offer] })),
  Configure: unary((/** @type {{routes: RouteSettings[]}} */ { routes }) => ({ routes: routes.map((r) => adapter.addRoute(r)) })),
  Stream: adapter.stream.bind(adapter),
});
