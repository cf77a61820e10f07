package pgaq.jms;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import jakarta.jms.JMSException;
import java.io.IOException;

/** How the queues of one payload type hold a message's body. {@code docs/jms.md} shows each. */
interface Format {
    /** A message's {@code payload}, as JSON text, and its {@code bytes}. Either may be null. */
    record Body(String payload, byte[] bytes) {
    }

    static Format of(String payloadType) {
        return switch (payloadType) {
            case "jsonb" -> new JsonFormat();
            case "bytea" -> new BytesFormat();
            default -> OracleFormat.of(payloadType).orElseGet(() -> new RecordFormat(payloadType));
        };
    }

    /** It notes in {@code headers} whatever else {@link #unpack} will need. */
    Body pack(PgaqMessage message, ObjectNode headers) throws JMSException;

    /** It may throw any runtime exception for a body that is not as this format writes it. */
    PgaqMessage unpack(Body body, JsonNode headers) throws IOException;

    /** The SQL that gives a property, or {@code JMSType}, as jsonb. */
    default String propertySql(String name) {
        return "headers -> " + Selector.literal(name);
    }
}
