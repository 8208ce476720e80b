FROM python:3.14.8-slim-trixie AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY service service
# This image has no compiler.
RUN python -m venv --without-pip /opt/venv \
    && python -m pip --python /opt/venv/bin/python install --no-cache-dir --only-binary :all: \
        --constraint constraints.txt ".[all]"

FROM python:3.14.8-slim-trixie
COPY --from=build /opt/venv /opt/venv
RUN install -d -m 0700 -o 10001 -g 10001 /var/lib/genai-collector
# A config file outranks these.
ENV PATH=/opt/venv/bin:$PATH \
    XDG_STATE_HOME=/var/lib \
    GENAI_COLLECTOR_GRPC=0.0.0.0:4317 \
    GENAI_COLLECTOR_HTTP=0.0.0.0:4318 \
    GENAI_COLLECTOR_ADMIN=0.0.0.0:8888
USER 10001:10001
VOLUME /var/lib/genai-collector
EXPOSE 4317 4318 8888
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["python", "-I", "-S", "-c", \
    "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['GENAI_COLLECTOR_ADMIN'].split(':')[-1])); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["genai-collector"]
CMD ["run"]
