// The fields of proto/plugin.proto that the adapter reads. A field at its zero value is absent.

export interface Block {
  /** Names the field that is set. */
  content?: "text" | "reasoning" | "image" | "document" | "toolCall" | "toolResult" | "opaque";
  text?: string;
  reasoning?: string;
  toolCall?: { id: string; name: string; arguments?: string; freeForm?: boolean };
  toolResult?: { callId: string; blocks: Block[] };
}

export interface Message {
  role: string;
  blocks: Block[];
}

export interface Tool {
  kind: string;
  name: string;
  description?: string;
  schemaJson?: Buffer;
  strict?: boolean;
}

export interface Request {
  model: string;
  messages: Message[];
  tools: Tool[];
  toolChoice?: { mode?: string; single?: boolean };
  responseFormat?: object;
  temperature?: number;
  topP?: number;
  maxTokens?: number;
  stop: string[];
  reasoningEffort?: string;
}

export interface StreamRequest {
  route: string;
  request: Request;
  credential?: { secret?: string };
}

export interface RouteSettings {
  route: string;
  settingsJson?: string;
}

// The provider's side.

export interface ChatUsage {
  prompt_tokens?: number;
  completion_tokens?: number;
  prompt_tokens_details?: { cached_tokens?: number };
}

export interface ChatEvent {
  error?: { message?: string; code?: string };
  usage?: ChatUsage;
  choices?: {
    finish_reason?: string;
    delta?: {
      content?: string;
      reasoning_content?: string;
      tool_calls?: { index: number; id?: string; function?: { name?: string; arguments?: string } }[];
    };
  }[];
}
