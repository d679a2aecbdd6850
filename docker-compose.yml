# A cluster on one machine, trading with the sandbox. See docs/cluster.md.
# Every default secret here contains "insecure-sandbox", which `waybill serve` refuses with live keys.
name: waybill

x-image: &image
  image: waybill:local
  build: {context: ., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-node: &node
  <<: *image
  stop_grace_period: 60s
  depends_on:
    kafka: {condition: service_healthy}
    postgres: {condition: service_healthy}
  environment:
    WAYBILL_KAFKA: kafka:9092
    WAYBILL_DATABASE: postgres://waybill:${POSTGRES_PASSWORD:-insecure-sandbox}@postgres/waybill?sslmode=disable
    # With --profile eventstore: esdb://eventstore:2113?tls=false
    WAYBILL_EVENTSTORE: ${WAYBILL_EVENTSTORE:-}
    WAYBILL_PUBLIC_URL: ${WAYBILL_PUBLIC_URL:-http://127.0.0.1:8080}
    WAYBILL_MASTER_KEY: ${WAYBILL_MASTER_KEY:-aW5zZWN1cmUtc2FuZGJveC1tYXN0ZXIta2V5LTAwMDA=}
    WAYBILL_AUTH_SECRET: ${WAYBILL_AUTH_SECRET:-insecure-sandbox-auth-secret-00000}
    WAYBILL_STRIPE_URL: ${WAYBILL_STRIPE_URL-http://sandbox:9000/stripe}
    WAYBILL_STRIPE_KEY: ${WAYBILL_STRIPE_KEY:-sk_test_sandbox}
    WAYBILL_STRIPE_WEBHOOK_SECRET: &webhook-secret ${WAYBILL_STRIPE_WEBHOOK_SECRET:-whsec_insecure-sandbox}
    WAYBILL_DUFFEL_URL: ${WAYBILL_DUFFEL_URL-http://sandbox:9000/duffel}
    WAYBILL_DUFFEL_TOKEN: ${WAYBILL_DUFFEL_TOKEN-duffel_test_sandbox}
    WAYBILL_LITEAPI_URL: ${WAYBILL_LITEAPI_URL-http://sandbox:9000/liteapi}
    WAYBILL_LITEAPI_KEY: ${WAYBILL_LITEAPI_KEY-sand_sandbox}

services:
  gateway:
    <<: *node
    command: [serve, --role, gateway]
    ports: ["127.0.0.1:8080:8080"]

  worker:
    <<: *node
    command: [serve, --role, worker]
    deploy: {replicas: 2}

  sandbox:
    <<: *image
    command: [sandbox]
    environment:
      WAYBILL_LISTEN: 0.0.0.0:9000
      WAYBILL_PUBLIC_URL: http://127.0.0.1:9000
      WAYBILL_WEBHOOK_URL: http://gateway:8080/webhooks/stripe
      WAYBILL_WEBHOOK_SECRET: *webhook-secret
    ports: ["127.0.0.1:9000:9000"]
    volumes: ["sandbox:/data"]

  kafka:
    image: apache/kafka:4.1.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:9092,CONTROLLER://:9093,HOST://:9094
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:9092,HOST://127.0.0.1:9094
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT,HOST:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "localhost:9092"]
      interval: 5s
      retries: 30
    ports: ["127.0.0.1:9094:9094"]
    volumes: ["kafka:/var/lib/kafka/data"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: waybill
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-insecure-sandbox}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, waybill]
      interval: 2s
      retries: 30
    volumes: ["postgres:/var/lib/postgresql/data"]

  eventstore:
    profiles: [eventstore]
    image: kurrentplatform/kurrentdb:25.1
    restart: unless-stopped
    command: [--insecure]
    volumes: ["eventstore:/var/lib/kurrentdb"]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro"]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro

volumes:
  sandbox:
  kafka:
  postgres:
  eventstore:
