import io.opentelemetry.exporter.otlp.http.trace.OtlpHttpSpanExporter;
import io.opentelemetry.exporter.otlp.trace.OtlpGrpcSpanExporter;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
import io.opentelemetry.sdk.trace.export.SpanExporter;
import java.util.concurrent.TimeUnit;

/** Usage: Send PROTOCOL URL MESSAGES. Sends one span with the Java SDK. */
public final class Send {
  public static void main(String[] args) {
    SpanExporter exporter =
        args[0].equals("grpc")
            ? OtlpGrpcSpanExporter.builder().setEndpoint(args[1]).build()
            : OtlpHttpSpanExporter.builder().setEndpoint(args[1] + "/v1/traces").build();
    SdkTracerProvider provider =
        SdkTracerProvider.builder().addSpanProcessor(SimpleSpanProcessor.create(exporter)).build();
    provider
        .get("interop")
        .spanBuilder("chat")
        .setAttribute("gen_ai.input.messages", args[2])
        .setAttribute("gen_ai.usage.input_tokens", 412)
        .startSpan()
        .end();
    boolean sent = provider.forceFlush().join(30, TimeUnit.SECONDS).isSuccess();
    System.exit(sent ? 0 : 1);
  }
}
