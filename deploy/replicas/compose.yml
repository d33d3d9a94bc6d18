# Replicas behind nginx. They serve the volume that `docker compose run --rm train` fills.
#   INTENTD_API_KEY=... docker compose -f deploy/replicas/compose.yml up -d
name: intentd

services:
  replica:
    build: ../..
    image: intentd:local
    pull_policy: build
    deploy:
      replicas: 2
    environment:
      INTENTD_API_KEY: ${INTENTD_API_KEY:?Set INTENTD_API_KEY to the key that clients will send}
    volumes:
      - models:/models:ro
    restart: unless-stopped

  nginx:
    image: nginx:1.28-alpine
    depends_on: [replica]
    ports:
      - ${PUBLISH_ON:-127.0.0.1}:8000:8000
    volumes:
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
      - ./replicas.conf:/etc/nginx/replicas.conf:ro
    restart: unless-stopped

volumes:
  models:
