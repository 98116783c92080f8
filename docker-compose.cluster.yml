# Replicas behind a proxy, workers, PostgreSQL and Redis. See docs/cluster.md.
# Put POSTGRES_PASSWORD and REDIS_PASSWORD in .env, each from `openssl rand -hex 24`, then:
#   docker compose -f docker-compose.cluster.yml up -d --build
name: limen-cluster

x-confined: &confined
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs:
    - /tmp
  cap_drop:
    - ALL
  security_opt:
    - no-new-privileges:true

x-limen: &limen
  <<: *confined
  build: .
  environment:
    LIMEN_DATABASE_URL: postgresql://limen:${POSTGRES_PASSWORD:?Set it in .env, in letters and digits}@postgres/limen
    LIMEN_REDIS_URL: redis://:${REDIS_PASSWORD:?Set it in .env, in letters and digits}@redis
    LIMEN_ADMIN_KEY: ${LIMEN_ADMIN_KEY:-}
    LIMEN_OFFLINE: ${LIMEN_OFFLINE:-false}
  volumes:
    # Jobs' uploads, the models and the admin key. Across machines, make it an NFS volume.
    - shared:/data
  networks:
    - default
    - stores
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started
  stop_grace_period: 30s

services:
  proxy:
    <<: *confined
    image: nginxinc/nginx-unprivileged:1.28-alpine
    ports:
      # For other machines, add TLS first: see docs/security.md.
      - "127.0.0.1:8000:8080"
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro
    depends_on:
      api:
        condition: service_healthy

  api:
    <<: *limen
    deploy:
      replicas: 2

  worker:
    <<: *limen
    command: ["worker"]
    healthcheck:
      disable: true
    deploy:
      replicas: 2

  postgres:
    image: postgres:15
    restart: unless-stopped
    command: ["postgres", "-c", "max_connections=200"]
    environment:
      POSTGRES_USER: limen
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env, in letters and digits}
    volumes:
      - database:/var/lib/postgresql/data
    networks:
      - stores
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "limen"]
      interval: 2s
      retries: 30

  redis:
    <<: *confined
    image: redis:7.2
    user: redis
    # It keeps nothing: the jobs are in PostgreSQL.
    command: ["redis-server", "--save", "", "--requirepass", "${REDIS_PASSWORD:?Set it in .env, in letters and digits}"]
    networks:
      - stores

networks:
  stores:
    internal: true

volumes:
  shared:
  database:
