// The JSON of packages status and journal, as far as the page reads it.

export interface Running {
  version: string;
  replica: string;
  plugins: Plugin[];
  routes: Route[];
  cooldowns: { route: string; model: string; account?: string; until: string }[];
  lostRecords: number;
}

export interface Plugin {
  name: string;
  version: string;
  state: "running" | "idle" | "failed" | "crashing" | "draining";
  generation: number;
  restarts: number;
  streams: number;
  roles: string[];
  problem?: string;
}

export interface Route {
  name: string;
  plugin: string;
  live: boolean;
  configured: boolean;
  apiKeyEnv: string[];
  retryPolicy?: Policy;
  problem?: string;
}

export interface Setting<T> {
  value: T;
  from: string;
}

export interface Policy {
  mode: Setting<string>;
  maxRetries: Setting<number>;
  retryableCodes: Setting<string[] | null>;
  beforeOutputOnly: Setting<boolean>;
  backoff: Record<"initialDelayMs" | "maxDelayMs" | "jitterRatio", Setting<number>>;
}

export interface Traffic {
  since: string;
  until: string;
  routes: Summary[];
  recent: Call[];
}

export type Outcome = "answered" | "recovered" | "failed" | "aborted" | "retrying";
export type Tally = Record<Outcome, number>;

export interface Summary extends Tally {
  route: string;
  calls: number;
  codes: Record<string, number>;
  firstOutputP50Ms: number;
  firstOutputP95Ms: number;
  inputTokens: number;
  outputTokens: number;
  cost: number;
  series: Tally[];
}

export interface Failure {
  code: string;
  message: string;
  status?: number;
}

export interface Call {
  id: string;
  source?: string;
  replica?: string;
  session?: string;
  model: string;
  started: string;
  updated: string;
  outcome: Outcome;
  failure?: Failure;
  error?: string;
  usage?: { inputTokens: number; cacheReadTokens?: number; cacheWriteTokens?: number; outputTokens: number };
  cost?: number;
  lastAttempt: Attempt;
}

export interface Attempt {
  number: number;
  route: string;
  model: string;
  plugin?: string;
  pluginVersion?: string;
  account?: string;
  requestId?: string;
  started: string;
  firstOutputMs?: number;
  durationMs: number;
  failure?: Failure;
}

export interface Retry {
  retryId: string;
  kind?: string;
  retry?: number;
  maxRetries?: number;
  delayMs?: number;
  from?: string;
  to?: string;
}

export interface Timeline extends Call {
  events: { type: string; at: string; attempt?: Attempt; retry?: Retry }[];
}

/** The status is 0 if the gateway did not answer. */
export type Answer<T> = { data: T; status?: undefined; message?: undefined } | { data?: undefined; status: number; message: string };

/** What the URL's fragment chooses. */
export interface Place {
  span: string;
  call: string;
}

export type Child = Node | string | false | undefined;
export type Attributes = Record<string, string | number | false>;
export type Tone = "good" | "warn" | "bad" | "";
