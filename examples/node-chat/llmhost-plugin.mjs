// What every llmhost plugin in Node.js needs: the messages, the handshake, health and shutdown.

import { mkdtempSync, rmdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** @import { ServiceDefinition, UntypedServiceImplementation, handleUnaryCall } from "@grpc/grpc-js" */

const MAX_MESSAGE_BYTES = 128 << 20;

const [{ Server, ServerCredentials }, { loadSync }] = await Promise.all([
  import("@grpc/grpc-js"),
  import("@grpc/proto-loader"),
]).catch((error) => {
  console.error(`Run "npm ci" in the plugin's folder. ${error.message}`);
  process.exit(1);
});

/**
 * Makes the handler of a method that has one response.
 * @template Request
 * @param {(request: Request) => object} answer
 * @returns {handleUnaryCall<Request, object>}
 */
export const unary = (answer) => (call, respond) => respond(null, answer(call.request));

/**
 * Serves these methods of PluginService until standard input ends. The others answer UNIMPLEMENTED.
 * @param {string} name
 * @param {UntypedServiceImplementation} methods
 */
export function serve(name, methods) {
  const includeDirs = [fileURLToPath(new URL("proto", import.meta.url))];
  const options = { includeDirs, enums: String, longs: Number, arrays: true, oneofs: true };
  const services = /** @type {Record<string, ServiceDefinition>} */ (loadSync(["plugin.proto", "health.proto"], options));
  const server = new Server({ "grpc.max_receive_message_length": MAX_MESSAGE_BYTES });
  server.addService(services["llmhost.v1.PluginService"], methods);
  server.addService(services["grpc.health.v1.Health"], { Check: unary(() => ({ status: "SERVING" })) });

  const folder = process.env.PLUGIN_UNIX_SOCKET_DIR || mkdtempSync(join(tmpdir(), "plugin"));
  const socket = join(folder, "plugin.sock");
  const exit = () => {
    try {
      rmSync(socket);
      rmdirSync(folder);
    } finally {
      process.exit(0);
    }
  };
  server.bindAsync(`unix:${socket}`, ServerCredentials.createInsecure(), (error) => {
    if (error) throw error;
    process.on("SIGTERM", exit).on("SIGINT", exit);
    process.stdin.on("end", exit).resume();
    const handshake = `1|1|unix|${socket}|grpc`;
    console.log(handshake);
    if (process.env.LLMHOST_PLUGIN !== "llmhost") {
      console.error(`To use this process, start llmhost with LLMHOST_ATTACH='${name}=${handshake}'`);
    }
  });
}
