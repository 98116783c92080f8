"""Events, from the outbox to streams, webhooks and MQTT."""
