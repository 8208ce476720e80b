"""Exporters send one request and classify the answer. Retries and storage are in `delivery`."""
