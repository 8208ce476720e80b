"""Extensions serve other components or the operator, and carry no telemetry."""
