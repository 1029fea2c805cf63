# Chairside on PostgreSQL and Redis. Untried: no container engine was at hand when it was written.
#
# Put POSTGRES_PASSWORD, CHAIRSIDE_SECRET_KEY and your other CHAIRSIDE_* settings in a file named
# .env beside this one, then run: docker compose -f docs/compose.yaml up --build
name: chairside

x-chairside: &chairside
  build:
    context: ..
    dockerfile_inline: |
      FROM python:3.11-slim
      RUN --mount=target=/source,rw pip install --no-cache-dir /source
      RUN useradd --create-home chairside
      USER chairside
      ENTRYPOINT ["chairside"]
  env_file: .env
  environment:
    CHAIRSIDE_DATABASE_URL: postgresql://chairside:${POSTGRES_PASSWORD:?}@database/chairside
    CHAIRSIDE_BROKER_URL: redis://broker/0
    CHAIRSIDE_SECRET_KEY: ${CHAIRSIDE_SECRET_KEY:?}
  depends_on:
    database: {condition: service_healthy}
    broker: {condition: service_started}
  init: true
  restart: unless-stopped

services:
  web:
    <<: *chairside
    command: web --host 0.0.0.0 --port 8000
    # For a reverse proxy on this machine, which adds HTTPS.
    ports: ["127.0.0.1:8000:8000"]
  worker:
    <<: *chairside
    command: worker --queue default
  models:
    <<: *chairside
    command: worker --queue gpu
    # As it stands, this runs on the CPU. For a GPU, install the NVIDIA Container Toolkit and
    # uncomment these lines. For each further GPU, copy the service and change its device id.
    # deploy:
    #   resources:
    #     reservations:
    #       devices: [{driver: nvidia, device_ids: ["0"], capabilities: [gpu]}]
  scheduler:
    <<: *chairside
    command: scheduler
  database:
    image: postgres:17
    environment:
      POSTGRES_USER: chairside
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U chairside
      interval: 5s
    volumes: ["database:/var/lib/postgresql/data"]
    restart: unless-stopped
  broker:
    image: redis:7
    # Messages only wake the workers, so nothing needs saving.
    command: redis-server --save ""
    restart: unless-stopped

volumes:
  database:
