package pgaq.jms;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import jakarta.jms.JMSException;
import jakarta.jms.MessageFormatException;
import java.io.IOException;
import java.util.Objects;

/** A queue of bytea. Any body has an exact form as bytes, which the other formats fall back on too. */
final class BytesFormat implements Format {
    @Override
    public Body pack(PgaqMessage message, ObjectNode headers) throws JMSException {
        if (message.kind() != Kind.BYTES) {
            headers.put(Headers.KIND, message.kind().label());
        }
        if (message instanceof PgaqTextMessage text && text.getText() == null) {
            headers.put(Headers.NULL_TEXT, true);
        }
        return new Body(null, bytesOf(message));
    }

    @Override
    public PgaqMessage unpack(Body body, JsonNode headers) throws IOException {
        if (headers.has(Headers.NULL_TEXT)) {
            return new PgaqTextMessage(null);
        }
        return fromBytes(Headers.kind(headers, Kind.BYTES), Objects.requireNonNullElse(body.bytes(), new byte[0]));
    }

    static byte[] bytesOf(PgaqMessage message) throws JMSException {
        return switch (message.kind()) {
            case NONE -> new byte[0];
            case BYTES -> ((PgaqBytesMessage) message).bytes();
            case OBJECT -> ((PgaqObjectMessage) message).serialized();
            case TEXT -> utf8(Objects.requireNonNullElse(((PgaqTextMessage) message).getText(), ""));
            case MAP -> utf8(JsonValues.object(((PgaqMapMessage) message).entries(), JsonValues::typed).toString());
            case STREAM -> utf8(JsonValues.array(((PgaqStreamMessage) message).fields(), JsonValues::typed).toString());
        };
    }

    static PgaqMessage fromBytes(Kind kind, byte[] bytes) throws IOException {
        return switch (kind) {
            case NONE -> new PgaqMessage();
            case BYTES -> new PgaqBytesMessage(bytes);
            case OBJECT -> new PgaqObjectMessage(bytes);
            case TEXT -> new PgaqTextMessage(new String(bytes, UTF_8));
            case MAP -> new PgaqMapMessage(JsonValues.entries(Json.MAPPER.readTree(bytes), JsonValues::fromTyped));
            case STREAM -> new PgaqStreamMessage(JsonValues.fields(Json.MAPPER.readTree(bytes), JsonValues::fromTyped));
        };
    }

    private static byte[] utf8(String text) throws MessageFormatException {
        return Json.requireUnicode(text).getBytes(UTF_8);
    }
}
