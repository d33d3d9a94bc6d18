# docker compose up                        serves your models, or the demo bots if there are none
# docker compose run --rm train faq.csv    trains on data/faq.csv
name: intentd

services:
  intentd:
    build: .
    image: intentd:local
    pull_policy: build
    entrypoint:
      - sh
      - -ec
      - |
        trained=$$(intentd models list)
        if [ -n "$$trained" ]; then exec intentd serve; else exec intentd demo; fi
    init: true
    environment:
      # Safe only while the port below is published on loopback alone.
      INTENTD_ALLOW_NO_KEY: "true"
      INTENTD_API_KEY: ${INTENTD_API_KEY:-}
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - models:/models
      - home:/home/intentd
    healthcheck:
      start_period: 10m  # The demo's first start downloads two encoders.
    restart: unless-stopped

  train:
    profiles: [tools]
    build: .
    image: intentd:local
    pull_policy: build
    entrypoint: [intentd, train]
    working_dir: /data
    volumes:
      - ./data:/data:ro
      - models:/models
      - home:/home/intentd
    healthcheck:
      disable: true

volumes:
  models:
  home:
