package pgaq.jms;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import jakarta.jms.JMSException;
import java.io.IOException;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * A queue of jsonb. The payload is the JSON that a program in any language would expect. Where that loses something,
 * such as a text's spacing or whether 1 was a long, the body's exact form goes along in {@code bytes}.
 */
final class JsonFormat implements Format {
    @Override
    public Body pack(PgaqMessage message, ObjectNode headers) throws JMSException {
        if (message.kind() != Kind.TEXT) {
            headers.put(Headers.KIND, message.kind().label());
        }
        Body body = bodyOf(message);
        if (body.bytes() != null) {
            headers.put(Headers.EXACT, true);
        }
        return body;
    }

    private static Body bodyOf(PgaqMessage message) throws JMSException {
        return switch (message.kind()) {
            case NONE -> new Body("null", null);
            case TEXT -> text((PgaqTextMessage) message);
            case BYTES, OBJECT ->
                new Body('"' + Base64.getEncoder().encodeToString(BytesFormat.bytesOf(message)) + '"', null);
            case MAP -> {
                Map<String, Object> entries = ((PgaqMapMessage) message).entries();
                yield values(message, JsonValues.object(entries, JsonFormat::storable), entries.values());
            }
            case STREAM -> {
                List<Object> fields = ((PgaqStreamMessage) message).fields();
                yield values(message, JsonValues.array(fields, JsonFormat::storable), fields);
            }
        };
    }

    private static Body text(PgaqTextMessage message) throws JMSException {
        String text = message.getText();
        if (text != null && Json.isDocument(text)) {
            return new Body(text, message instanceof RecordMessage ? null : BytesFormat.bytesOf(message));
        }
        return values(message, storable(text), Collections.singleton(text));
    }

    private static Body values(PgaqMessage message, JsonNode payload, Iterable<Object> values) throws JMSException {
        for (Object value : values) {
            if (!Objects.equals(value, JsonValues.infer(storable(value)))) {
                return new Body(payload.toString(), BytesFormat.bytesOf(message));
            }
        }
        return new Body(payload.toString(), null);
    }

    private static JsonNode storable(Object value) {
        JsonNode plain = JsonValues.plain(value);
        return plain.isTextual() ? new TextNode(Json.withoutNul(plain.textValue())) : plain;
    }

    @Override
    public PgaqMessage unpack(Body body, JsonNode headers) throws IOException {
        Kind kind = Headers.kind(headers, Kind.TEXT);
        if (body.bytes() != null) {
            return BytesFormat.fromBytes(kind, body.bytes());
        }
        String payload = body.payload();
        return switch (kind) {
            case NONE -> new PgaqMessage();
            case TEXT -> textOf(payload);
            case BYTES, OBJECT -> BytesFormat.fromBytes(kind,
                    Base64.getDecoder().decode(Json.read(payload).textValue().replace("\n", "")));
            case MAP -> new PgaqMapMessage(JsonValues.entries((ObjectNode) Json.read(payload), JsonValues::infer));
            case STREAM -> new PgaqStreamMessage(JsonValues.fields((ArrayNode) Json.read(payload), JsonValues::infer));
        };
    }

    private static PgaqTextMessage textOf(String payload) throws IOException {
        if (payload.startsWith("\"") || "null".equals(payload)) {
            return new PgaqTextMessage(Json.read(payload).textValue());
        }
        return new PgaqRecordMessage(payload);
    }
}
