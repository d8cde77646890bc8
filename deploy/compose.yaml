# Copy example.env to .env and fill it in; then: docker compose up --detach --build
name: earmark

x-earmark: &earmark
  image: earmark
  pull_policy: never  # The web service builds it, once for all three.
  restart: unless-stopped
  init: true
  env_file: .env
  environment:
    DATABASE_URL: postgres://earmark:${POSTGRES_PASSWORD:?}@postgres/earmark
    REDIS_URL: redis://redis
    EARMARK_URL: https://${EARMARK_DOMAIN:?}/
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_started }

services:
  proxy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    environment:
      EARMARK_DOMAIN: ${EARMARK_DOMAIN:?}
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    depends_on: [web]

  # These three share a volume so that a site without a bucket works. With EARMARK_S3_BUCKET set,
  # nothing needs to be shared, and the workers can move to other machines.
  web:
    <<: *earmark
    build: { context: .., dockerfile: deploy/Dockerfile }
    volumes: ["data:/data"]
  worker:
    <<: *earmark
    command: [earmark, worker, --queue, short, --jobs, "3"]
    volumes: ["data:/data"]
  trainer:
    <<: *earmark
    command: [earmark, worker, --queue, long, --jobs, "1"]
    volumes: ["data:/data"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: earmark
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, earmark]
      interval: 2s
      retries: 30

  # It keeps nothing: a lost message is sent again from the job's row.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]

volumes:
  certificates:
  data:
  database:
