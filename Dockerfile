FROM python:3.13-slim AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY intentd intentd
COPY training training
COPY app app
COPY cli cli
RUN python -m venv /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.13-slim
# A new named volume takes its owner from the folder that it is mounted on.
RUN install -d -o 10001 -g 10001 /models /home/intentd
COPY --from=build /opt/venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH \
    HOME=/home/intentd \
    INTENTD_MODELS=/models \
    INTENTD_HOST=0.0.0.0 \
    INTENTD_PORT=8000
WORKDIR /home/intentd
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import http.client, os, sys; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['INTENTD_PORT'])); c.request('GET', '/health/ready'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["intentd"]
CMD ["serve"]
