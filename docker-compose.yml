name: facekeep

services:
  # Makes a random database password on the first run, and exits.
  password:
    image: pgvector/pgvector:pg18
    network_mode: none
    entrypoint: [sh, -ec]
    command:
      - |
        umask 077
        cd /secrets
        [ -s password ] || head -c 32 /dev/urandom | sha256sum | cut -c 1-64 > password
        echo "*:*:*:facekeep:$$(cat password)" > pgpass
        chown 10001 pgpass
    volumes:
      - secrets:/secrets

  database:
    image: pgvector/pgvector:pg18
    # Failed statements hold names and embeddings, so they stay out of the log.
    command: -c log_min_error_statement=panic -c log_error_verbosity=terse -c shared_buffers=256MB
    environment:
      POSTGRES_USER: facekeep
      POSTGRES_PASSWORD_FILE: /secrets/password
    volumes:
      - database:/var/lib/postgresql
      - secrets:/secrets:ro
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, facekeep]
      interval: 3s
      retries: 40
    shm_size: 256mb
    restart: unless-stopped
    depends_on:
      password:
        condition: service_completed_successfully

  facekeep:
    build: .
    environment:
      FACEKEEP_DATABASE_URL: postgresql://facekeep@database/facekeep
      FACEKEEP_API_KEY: ${FACEKEEP_API_KEY:-}
      PGPASSFILE: /secrets/pgpass
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - data:/data
      - secrets:/secrets:ro
    stop_grace_period: 40s
    restart: unless-stopped
    depends_on:
      database:
        condition: service_healthy

volumes:
  data:
  database:
  secrets:
