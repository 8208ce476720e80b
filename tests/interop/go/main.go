// Usage: send PROTOCOL URL MESSAGES. Sends one span with the Go SDK.
package main

import (
	"context"
	"log"
	"os"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/trace"
)

func newExporter(ctx context.Context, protocol, url string) (trace.SpanExporter, error) {
	if protocol == "grpc" {
		return otlptracegrpc.New(ctx, otlptracegrpc.WithEndpointURL(url), otlptracegrpc.WithCompressor("gzip"))
	}
	return otlptracehttp.New(ctx,
		otlptracehttp.WithEndpointURL(url+"/v1/traces"),
		otlptracehttp.WithCompression(otlptracehttp.GzipCompression),
	)
}

func main() {
	ctx := context.Background()
	exporter, err := newExporter(ctx, os.Args[1], os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	provider := trace.NewTracerProvider(trace.WithBatcher(exporter))
	_, span := provider.Tracer("interop").Start(ctx, "chat")
	span.SetAttributes(
		attribute.String("gen_ai.input.messages", os.Args[3]),
		attribute.Int("gen_ai.usage.input_tokens", 412),
	)
	span.End()
	if err := provider.ForceFlush(ctx); err != nil {
		log.Fatal(err)
	}
}
