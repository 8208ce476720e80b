"""Usage: call_model.py MODEL_URL OTLP_URL. Makes one instrumented call with the OpenAI client."""

import sys

from openai import OpenAI
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

model_url, otlp_url = sys.argv[1:]
provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(f"{otlp_url}/v1/traces")))
OpenAIInstrumentor().instrument(tracer_provider=provider)

OpenAI(base_url=model_url, api_key="unused", max_retries=0).chat.completions.create(
    model="gpt-4o",
    messages=[{"role": "user", "content": "Who has ticket 7?"}],
    tools=[{"type": "function", "function": {"name": "find_ticket", "parameters": {"type": "object"}}}],
)
provider.shutdown()
