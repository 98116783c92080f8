# One machine. For several replicas and workers, see docker-compose.cluster.yml.
services:
  limen:
    build: .
    image: limen:local
    restart: unless-stopped
    init: true
    ports:
      # For other machines, put a TLS proxy in front: see docs/security.md.
      - "127.0.0.1:8000:8000"
    environment:
      LIMEN_ADMIN_KEY: ${LIMEN_ADMIN_KEY:-}
      LIMEN_OFFLINE: ${LIMEN_OFFLINE:-false}
    volumes:
      - data:/data
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    stop_grace_period: 30s

volumes:
  data:
