"""The GenAI message shape and its rules. Nothing here knows of OTLP or of networks."""
