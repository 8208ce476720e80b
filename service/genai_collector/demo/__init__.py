"""`genai-collector demo`: sample spans through a real service."""
