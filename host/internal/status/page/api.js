/** @import { Answer } from "./types.js" */

// Longer than the gateway gives its journal.
const patienceMs = 10_000;

// Gateways under different prefixes of one origin have different tokens.
const tokenKey = `llmhost-token ${location.pathname}`;

export const token = {
  get: () => sessionStorage.getItem(tokenKey),
  /** @param {string} value */
  set: (value) => sessionStorage.setItem(tokenKey, value),
  forget: () => sessionStorage.removeItem(tokenKey),
};

/**
 * @template T
 * @param {string} path is relative, because a proxy may serve the page under a prefix.
 * @returns {Promise<Answer<T>>}
 */
export async function ask(path) {
  const headers = new Headers();
  try {
    if (token.get()) headers.set("Authorization", `Bearer ${token.get()}`);
  } catch {
    return { status: 401, message: "the token has characters that cannot go in a header" };
  }
  try {
    const response = await fetch(path, { headers, signal: AbortSignal.timeout(patienceMs) });
    const body = await response.json();
    return response.ok ? { data: body } : { status: response.status, message: body.error.message };
  } catch {
    return { status: 0, message: "the gateway does not answer" }; // A proxy's error page ends here too.
  }
}
