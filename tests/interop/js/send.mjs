// Usage: node send.mjs PROTOCOL URL MESSAGES. Sends one span with the JavaScript SDK.
import { BatchSpanProcessor, TracerProvider } from "@opentelemetry/sdk-trace";

const [protocol, url, messages] = process.argv.slice(2);
const packages = {
  "http/json": "@opentelemetry/exporter-trace-otlp-http",
  "http/protobuf": "@opentelemetry/exporter-trace-otlp-proto",
  grpc: "@opentelemetry/exporter-trace-otlp-grpc",
};

const { OTLPTraceExporter } = await import(packages[protocol]);
const exporter = new OTLPTraceExporter({ url: protocol === "grpc" ? url : `${url}/v1/traces` });
const provider = new TracerProvider({ spanProcessors: [new BatchSpanProcessor({ exporter })] });

const attributes = { "gen_ai.input.messages": messages, "gen_ai.usage.input_tokens": 412 };
provider.getTracer("interop").startSpan("chat", { attributes }).end();
await provider.forceFlush();
await provider.shutdown();
