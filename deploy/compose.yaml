services:
  passerby:
    build: { context: .., dockerfile: deploy/Dockerfile }
    command: [serve, --host, 0.0.0.0, --config, /etc/passerby.toml]
    configs: [{ source: passerby, target: /etc/passerby.toml }]
    # A container does not know the host's time zone, by which schedules and the times in file names are read.
    environment: { TZ: "${TZ:?Put your time zone into deploy/.env, as in TZ=Europe/Berlin}" }
    depends_on: [mosquitto]
    init: true
    ports: ["127.0.0.1:8470:8470"]
    restart: unless-stopped
    # It describes the people still in view and sends their alerts before it ends.
    stop_grace_period: 1m
    volumes: ["passerby:/home/passerby"]
  mosquitto:
    image: eclipse-mosquitto:2
    configs: [{ source: mosquitto, target: /mosquitto/config/mosquitto.conf }]
    # The broker asks for no password. Give it one before you publish this port beyond loopback.
    ports: ["127.0.0.1:1883:1883"]
    restart: unless-stopped
    volumes: ["mosquitto:/mosquitto/data"]

configs:
  passerby:
    content: |
      [mqtt]
      url = "mqtt://mosquitto:1883"
  mosquitto:
    content: |
      listener 1883
      allow_anonymous true
      persistence true
      persistence_location /mosquitto/data/
      autosave_interval 10

volumes:
  mosquitto:
  passerby:
