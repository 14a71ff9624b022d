services:
  passerby:
    build: { context: .., dockerfile: deploy/Dockerfile }
    command: [serve, --host, 0.0.0.0, --config, /etc/passerby.toml]
    configs: [{ source: passerby, target: /etc/passerby.toml }]
    environment: { TZ: "${TZ:-UTC}" }
    init: true
    ports: ["127.0.0.1:8470:8470"]
    restart: unless-stopped
    volumes: ["passerby:/home/passerby"]
  mosquitto:
    image: eclipse-mosquitto:2
    configs: [{ source: mosquitto, target: /mosquitto/config/mosquitto.conf }]
    # The broker asks for no password. Give it one before you publish this port beyond loopback.
    ports: ["127.0.0.1:1883:1883"]
    restart: unless-stopped

configs:
  passerby:
    content: |
      [mqtt]
      url = "mqtt://mosquitto:1883"
  mosquitto:
    content: |
      listener 1883
      allow_anonymous true

volumes:
  passerby:
