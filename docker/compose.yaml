# docker compose -f docker/compose.yaml up
#
# The first start prints an admin token. Put your settings in settings.env. The ports are open to
# this machine alone; read docs/operation.md before you open them further.
name: orrery

services:
  orrery:
    image: orrery
    build:
      context: ..
      dockerfile: docker/Dockerfile
    command: [--demo]
    env_file: settings.env
    ports:
      - 127.0.0.1:50051:50051
      - 127.0.0.1:8080:8080
    volumes:
      - data:/data
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    restart: unless-stopped
    stop_grace_period: 30s

volumes:
  data:
