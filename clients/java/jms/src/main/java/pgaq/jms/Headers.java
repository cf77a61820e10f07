package pgaq.jms;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/** A message's {@code headers}: each property under its own name, and JMS's fields under theirs. */
final class Headers {
    static final String TYPE = "JMSType";
    static final String REPLY_TO = "JMSReplyTo";
    static final String TIMESTAMP = "JMSTimestamp";
    static final String EXPIRATION = "JMSExpiration";
    static final String DELIVERY_TIME = "JMSDeliveryTime";
    static final String DELIVERY_MODE = "JMSDeliveryMode";
    static final String GROUP = "JMSXGroupID";
    static final String DELIVERY_COUNT = "JMSXDeliveryCount";

    private static final String OWN = "JMS_pgaq_";
    /** The kind of body, if it is not the usual one for the queue. */
    static final String KIND = OWN + "kind";
    /** On a queue of jsonb, {@code bytes} has the body's exact form. pgaq refuses those bytes without it. */
    static final String EXACT = OWN + "exact";
    static final String NULL_TEXT = OWN + "null_text";
    /** Who published to a topic, for subscribers with {@code noLocal}. */
    static final String SENDER = OWN + "sender";
    /** The types of the properties whose JSON does not show them. */
    private static final String TYPES = OWN + "types";

    private static final String NON_PERSISTENT = "NON_PERSISTENT";
    private static final Set<String> FIELDS =
            Set.of(TYPE, REPLY_TO, TIMESTAMP, EXPIRATION, DELIVERY_TIME, DELIVERY_MODE, DELIVERY_COUNT);

    private Headers() {
    }

    private static boolean isProperty(String name) {
        return !FIELDS.contains(name) && !name.startsWith(OWN);
    }

    static Map<String, Object> sentProperties(PgaqMessage message) {
        Map<String, Object> sent = new LinkedHashMap<>(message.properties());
        sent.keySet().removeIf(name -> !isProperty(name));
        return sent;
    }

    static Kind kind(JsonNode headers, Kind usual) {
        return headers.has(KIND) ? Kind.named(headers.get(KIND).asText()) : usual;
    }

    static ObjectNode of(PgaqMessage message) throws JMSException {
        ObjectNode headers = Json.object();
        sentProperties(message).forEach((name, value) -> {
            headers.set(name, JsonValues.plain(value));
            if (!JsonValues.survivesPlain(value)) {
                headers.withObjectProperty(TYPES).put(name, JsonValues.typeOf(value));
            }
        });

        // The times are kept as the sender's clock gave them, since JMS wants both sides to see the same.
        headers.put(TIMESTAMP, message.getJMSTimestamp());
        if (message.getJMSDeliveryTime() != message.getJMSTimestamp()) {
            headers.put(DELIVERY_TIME, message.getJMSDeliveryTime());
        }
        if (message.getJMSExpiration() != 0) {
            headers.put(EXPIRATION, message.getJMSExpiration());
        }
        if (message.getJMSDeliveryMode() == DeliveryMode.NON_PERSISTENT) {
            headers.put(DELIVERY_MODE, NON_PERSISTENT);
        }
        if (message.getJMSType() != null) {
            headers.put(TYPE, message.getJMSType());
        }
        if (message.getJMSReplyTo() != null) {
            headers.put(REPLY_TO, Destinations.toHeader(message.getJMSReplyTo()));
        }
        return headers;
    }

    /** Gives a message its properties and fields, except those that it has from its payload already. */
    static void apply(JsonNode headers, Row row, PgaqMessage message) {
        for (Map.Entry<String, JsonNode> header : headers.properties()) {
            String name = header.getKey();
            if (isProperty(name) && !header.getValue().isContainerNode()) {
                String type = headers.path(TYPES).path(name).asText();
                message.properties().putIfAbsent(name, JsonValues.as(type, header.getValue()));
            }
        }
        message.setJMSTimestamp(headers.path(TIMESTAMP).asLong(row.enqueuedAt()));
        message.setJMSExpiration(headers.path(EXPIRATION).asLong(row.expiresAt()));
        long undelayed = headers.has(TIMESTAMP) || row.readyAt() == 0 ? message.getJMSTimestamp() : row.readyAt();
        message.setJMSDeliveryTime(headers.path(DELIVERY_TIME).asLong(undelayed));
        if (NON_PERSISTENT.equals(headers.path(DELIVERY_MODE).textValue())) {
            message.setJMSDeliveryMode(DeliveryMode.NON_PERSISTENT);
        }
        if (message.getJMSType() == null) {
            message.setJMSType(headers.path(TYPE).textValue());
        }
        if (headers.hasNonNull(REPLY_TO)) {
            message.setJMSReplyTo(Destinations.fromHeader(headers.get(REPLY_TO).asText()));
        }
    }
}
